/* The wording of alerts, and who gets none. The caller frees each Alert. */
#pragma once
#include "analysis/budget_check.h"
#include "analysis/changes/state.h"

static inline bool series_may_announce(const Series *series, bool muted)
{
    return !muted && !series->archived && !testbed_is_local(series->testbed);
}

/* What keeps an alert from being raised twice. The caller frees it. */
char *alert_key(const char *kind, int64_t about);

/* Of a stored change with its series. The key is that of its group, so the same step on another CPU model, or in
 * another benchmark of the suite, is not announced again. */
Alert *alert_of_change(const Project *project, const char *branch, const Change *change);
Alert *alert_of_failure(const SeriesAnalysis *analysis, const Point *point);
Alert *alert_of_budget(const SeriesAnalysis *analysis, const Point *point, const BudgetCheck *check);
Alert *alert_of_silence(const Project *project, const char *branch, const SeriesStatus *status);

/* What a change says of its size and place, as members of an open object. */
void change_finding_members(JsonWriter *out, const Series *series, const Change *change);
/* "regressed" or "improved". */
const char *direction_name(const Series *series, double before, double after);
