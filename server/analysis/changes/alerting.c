/* The wording of alerts. */
#include "analysis/changes/alerting.h"
#include "core/base/quantity.h"
#include <math.h>

#define ERROR_SHOWN 500 /* characters */

/* An alert being written. */
typedef struct {
    Alert *alert;
    char *label;
    GString *text;
    JsonWriter detail;
} Draft;

const char *direction_name(const Series *series, double before, double after)
{
    return is_regression(series, before, after) ? "regressed" : "improved";
}

void change_finding_members(JsonWriter *out, const Series *series, const Change *change)
{
    json_string(out, "statistic", statistic_names[change->statistic]);
    json_string(out, "commit", change->commit);
    json_string(out, "previous_commit", change->previous_commit);
    json_number(out, "unmeasured", change->unmeasured < 0 ? NAN : (double)change->unmeasured);
    json_number(out, "result", change->place.result ? (double)change->place.result : NAN);
    json_number(out, "previous_result", change->previous_result ? (double)change->previous_result : NAN);
    json_time(out, "time", change->place.time);
    json_number(out, "before", change->before);
    json_number(out, "after", change->after);
    json_number(out, "ratio", change->after / change->before);
    json_string(out, "direction", direction_name(series, change->before, change->after));
    json_raw(out, "differences", change->differences);
    if (change_is_shared(change)) {
        json_begin_object(out, "suite");
        json_int(out, "id", change->group);
        json_int(out, "benchmarks", change->suite.benchmarks);
        json_int(out, "came_back", change->suite.came_back);
        json_number(out, "ratio", change->suite_ratio);
        json_end_object(out);
    }
}

char *alert_key(const char *kind, int64_t about)
{
    return g_strdup_printf("%s:%" G_GINT64_FORMAT, kind, about);
}

/* `about` is the id that makes the key, and `occasion` what alerts of one message share. */
static Draft draft_begin(const char *kind, int64_t about, const Project *project, const char *branch,
                         const Series *series, const char *occasion)
{
    Draft draft = {.alert = g_new0(Alert, 1), .label = series_label(series), .text = g_string_new(NULL)};
    g_autofree char *escaped = g_uri_escape_string(branch, NULL, false);
    draft.alert->kind = g_strdup(kind);
    draft.alert->key = alert_key(kind, about);
    draft.alert->occasion = g_strdup_printf("%s:%s", branch, occasion ? occasion : "");
    draft.alert->path =
        g_strdup_printf("/projects/%s/series/%" G_GINT64_FORMAT "?branch=%s", project->name, series->id, escaped);
    g_string_printf(draft.text, "On %s, testbed %s: ", branch, series->testbed);
    json_begin_object(&draft.detail, NULL);
    series_name_members(&draft.detail, series);
    json_string(&draft.detail, "branch", branch);
    return draft;
}

/* Takes over the title. */
static Alert *draft_finish(Draft *draft, char *title)
{
    json_end_object(&draft->detail);
    draft->alert->title = title;
    draft->alert->text = g_string_free(draft->text, false);
    draft->alert->detail = json_finish(&draft->detail);
    g_free(draft->label);
    return draft->alert;
}

static void append_commit(GString *text, const char *commit)
{
    if (commit) {
        g_autofree char *shown = g_utf8_substring(commit, 0, MIN(g_utf8_strlen(commit, -1), 12));
        g_string_append_printf(text, " at commit %s", shown);
    }
}

static void append_differences(GString *text, const char *json)
{
    g_autoptr(cJSON) differences = json_parse(json, strlen(json), JSON_STRICT, NULL);
    const cJSON *difference;
    cJSON_ArrayForEach (difference, differences)
        g_string_append_printf(text, "%s%s%s", difference == differences->child ? " Also different there: " : "",
                               json_get_string(difference, "name"), difference->next ? ", " : ".");
}

Alert *alert_of_change(const Project *project, const char *branch, const Change *change)
{
    const Series *series = change->series;
    const char *statistic = statistic_names[change->statistic];
    Draft draft = draft_begin("change", change->group, project, branch, series, change->commit);
    double percent = 100 * (change->after - change->before) / fabs(change->before);
    if (change_is_shared(change)) {
        percent = 100 * (change->suite_ratio - 1);
        g_string_append_printf(draft.text, "they moved together. In %s, for one, ", draft.label);
        g_free(draft.label);
        draft.label = g_strdup_printf("%" G_GINT64_FORMAT " benchmarks of the suite", change->suite.benchmarks);
        g_autofree char *escaped = g_uri_escape_string(branch, NULL, false);
        g_free(draft.alert->path);
        draft.alert->path =
            g_strdup_printf("/projects/%s?branch=%s&suite=%" G_GINT64_FORMAT, project->name, escaped, change->group);
    }
    g_string_append_printf(draft.text, "%s went from %s to %s", statistic,
                           quantity_format(change->before, series->unit).text,
                           quantity_format(change->after, series->unit).text);
    append_commit(draft.text, change->commit);
    if (change->unmeasured > 0)
        g_string_append_printf(draft.text, ", or in the %" G_GINT64_FORMAT " unmeasured before it", change->unmeasured);
    g_string_append(draft.text, change->confirmed ? "." : ". That is far beyond its noise; later runs may confirm it.");
    append_differences(draft.text, change->differences);

    json_int(&draft.detail, "change", change->id);
    json_bool(&draft.detail, "confirmed", change->confirmed);
    change_finding_members(&draft.detail, series, change);

    g_autofree char *size = isfinite(percent) ? g_strdup_printf("%+.1f%%", percent) : g_strdup("left zero");
    return draft_finish(&draft,
                        g_strdup_printf("%s %s: %s %s", draft.label,
                                        direction_name(series, change->before, change->after), statistic, size));
}

static Draft draft_about_point(const char *kind, const SeriesAnalysis *analysis, const Point *point)
{
    Draft draft =
        draft_begin(kind, point->place.result, analysis->project, analysis->branch, analysis->series, point->commit);
    g_free(draft.alert->path);
    draft.alert->path =
        g_strdup_printf("/projects/%s/results/%" G_GINT64_FORMAT, analysis->project->name, point->place.result);
    json_int(&draft.detail, "result", point->place.result);
    json_string(&draft.detail, "commit", point->commit);
    return draft;
}

Alert *alert_of_failure(const SeriesAnalysis *analysis, const Point *point)
{
    const char *error = analysis->status->error;
    g_autofree char *shown = g_utf8_substring(error, 0, MIN(g_utf8_strlen(error, -1), ERROR_SHOWN));
    Draft draft = draft_about_point("failed", analysis, point);
    g_string_append(draft.text, "it failed");
    append_commit(draft.text, point->commit);
    g_string_append_printf(draft.text, ": %s", shown);
    json_string(&draft.detail, "error", shown);
    return draft_finish(&draft, g_strdup_printf("%s failed", draft.label));
}

Alert *alert_of_budget(const SeriesAnalysis *analysis, const Point *point, const BudgetCheck *check)
{
    const char *unit = analysis->series->unit;
    Draft draft = draft_about_point("budget", analysis, point);
    g_autofree char *reason = budget_check_reason(check);
    if (reason)
        g_string_append(draft.text, reason);
    else
        g_string_append_printf(draft.text, "p%g is %s against a limit of %s", check->budget.percentile,
                               quantity_format(check->outcome.estimate.value, unit).text,
                               quantity_format(check->outcome.deadline, unit).text);
    append_commit(draft.text, point->commit);
    g_string_append_c(draft.text, '.');
    json_raw(&draft.detail, "budget", analysis->status->missed_budget);
    return draft_finish(&draft, g_strdup_printf("%s missed its budget", draft.label));
}

Alert *alert_of_silence(const Project *project, const char *branch, const SeriesStatus *status)
{
    Draft draft = draft_begin("silent", status->place.result, project, branch, status->series, ":silence");
    char last[TIME_TEXT_SIZE];
    time_text(last, status->place.time);
    g_string_append_printf(draft.text, "no result since %s. If it was removed on purpose, archive it.", last);
    json_time(&draft.detail, "last_time", status->place.time);
    return draft_finish(&draft, g_strdup_printf("%s stopped reporting", draft.label));
}
