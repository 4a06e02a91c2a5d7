/* Lists of budgets, and the worst outcome among them. */
#include "core/model/run.h"
#include <math.h>

void budgets_add(Budgets *budgets, Budget budget)
{
    budgets->items = g_renew(Budget, budgets->items, budgets->count + 1);
    budgets->items[budgets->count++] = budget;
}

Budgets budgets_copy(Budgets budgets)
{
    return (Budgets){g_memdup2(budgets.items, budgets.count * sizeof(Budget)), budgets.count};
}

static GArray *sorted_pool(const Result *const *results, size_t n)
{
    GArray *pool = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < n; i++) {
        if (results[i]->kind == results[0]->kind && results[i]->samples)
            g_array_append_vals(pool, results[i]->samples, results[i]->n);
        else if (results[i]->kind == results[0]->kind && !isnan(results[i]->value))
            g_array_append_vals(pool, &results[i]->value, 1);
    }
    if (pool->len)
        sort_values((double *)(void *)pool->data, pool->len);
    return pool;
}

static BudgetOutcome judge_pool(Budget budget, const Result *like, const GArray *pool)
{
    if (pool->len == 0)
        return (BudgetOutcome){BUDGET_UNPROVEN, budget_deadline(&budget, like->frames), {NAN, NAN, NAN}, NAN};

    /* A bare size or count is the whole truth, whereas a bare time says nothing of its tail. */
    if (like->kind == SAMPLE_SUMMARY && !is_time(like->unit))
        budget.percentile = 50;
    BudgetOutcome outcome = budget_judge(&budget, like->frames, (double *)(void *)pool->data, pool->len, like->kind);
    outcome.fps = is_time(like->unit) ? outcome.fps : NAN;
    return outcome;
}

BudgetCheck budgets_judge(Budgets budgets, const Result *const *results, size_t n)
{
    BudgetCheck worst = {0};
    g_autoptr(GArray) pool = budgets.count ? sorted_pool(results, n) : NULL;
    for (size_t i = 0; i < budgets.count; i++) {
        BudgetOutcome outcome = judge_pool(budgets.items[i], results[0], pool);
        if (i == 0 || budget_is_worse(&outcome, &worst.outcome))
            worst = (BudgetCheck){budgets.items[i], outcome};
    }
    return worst;
}
