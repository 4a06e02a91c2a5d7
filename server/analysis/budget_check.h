/* Judges stored results against their own budgets and the server's. */
#pragma once
#include "core/report/report.h"
#include "store/findings/budgets.h"
#include "store/history/runs.h"

/* Gives the budget that a point of `series` does worst by; none for a failed result. `rules` is from budgets_list.
 * The samples are read only if some budget applies. */
BudgetCheck budget_check_point(Db *db, int64_t project, const GPtrArray *rules, const Series *series,
                               const Point *point);

/* The same for the result at `index` of a run, which may have been loaded without samples. */
BudgetCheck budget_check_stored(Db *db, const GPtrArray *rules, const StoredRun *stored, guint index);

/* Judges each row of a report, once it has its verdict, against every budget that applies to it. */
void budget_check_report(Db *db, int64_t project, Report *report);
