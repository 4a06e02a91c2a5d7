/* Judges stored results against their own budgets and the server's. */
#pragma once
#include "core/report/report.h"
#include "store/budgets.h"
#include "store/runs.h"

/* For budget_outcome_encode. The budget has percentile 0 where none applies, and for a failed result. */
typedef struct {
    Budget budget;
    BudgetOutcome outcome;
} BudgetCheck;

/* Gives the budget that a point of `series` does worst by. `rules` is from budgets_list. The samples are read only if
 * some budget applies. */
BudgetCheck budget_check_point(Db *db, int64_t project, const GPtrArray *rules, const Series *series,
                               const Point *point);

static inline bool budget_check_missed(const BudgetCheck *check)
{
    return check->budget.percentile > 0 && check->outcome.verdict == BUDGET_MISSED;
}

/* Judges each row of a report, once it has its verdict, against every budget that applies to it. */
void budget_check_report(Db *db, int64_t project, Report *report);
