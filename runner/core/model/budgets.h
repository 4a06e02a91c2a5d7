/* Budgets that hold together, and judging results by them. Each verdict is core/stats/budget.h's. */
#pragma once
#include "core/model/run.h"

void budgets_add(Budgets *budgets, Budget budget);
Budgets budgets_copy(Budgets budgets);

/* A budget and how it fared. The budget has percentile 0 where there was none to judge by. */
typedef struct {
    Budget budget;
    BudgetOutcome outcome;
} BudgetCheck;

/* Judges the pooled samples, or else the bare values, of n >= 1 results of one benchmark, none of them failed.
 * Gives the budget that they do worst by. */
BudgetCheck budgets_judge(Budgets budgets, const Result *const *results, size_t n);

static inline bool budget_check_is(const BudgetCheck *check, BudgetVerdict verdict)
{
    return check->budget.percentile > 0 && check->outcome.verdict == verdict;
}
