/* Lists of budgets, and the worst outcome among them. */
#include "core/model/budgets.h"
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

static GArray *sorted_pool(const Result *const *results, size_t n, bool undisturbed)
{
    GArray *pool = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < n; i++) {
        guint start = pool->len;
        if (results[i]->kind == results[0]->kind && results[i]->samples)
            g_array_append_vals(pool, results[i]->samples, results[i]->n);
        else if (results[i]->kind == results[0]->kind && !isnan(results[i]->value))
            g_array_append_vals(pool, &results[i]->value, 1);
        if (undisturbed && results[i]->samples && pool->len > start)
            causes_discount(&results[i]->causes, &g_array_index(pool, double, start));
    }
    if (pool->len)
        sort_values((double *)(void *)pool->data, pool->len);
    return pool;
}

BudgetCheck budgets_judge(Budgets budgets, const Result *const *results, size_t n)
{
    BudgetCheck worst = {0};
    if (!budgets.count)
        return worst;
    g_autoptr(GArray) pool = sorted_pool(results, n, false);
    bool is_disturbed = false;
    for (size_t i = 0; i < n; i++)
        is_disturbed |= causes_show_disturbance(&results[i]->causes);
    g_autoptr(GArray) undisturbed = is_disturbed ? sorted_pool(results, n, true) : NULL;
    const Result *like = results[0];
    BudgetSamples samples = {(double *)(void *)pool->data,
                             pool->len,
                             like->kind,
                             like->frames,
                             is_time(like->unit),
                             like->conditions.clock_step_ns,
                             undisturbed ? (double *)(void *)undisturbed->data : NULL};
    for (size_t i = 0; i < budgets.count; i++) {
        BudgetOutcome outcome = budget_judge(&budgets.items[i], samples);
        if (i == 0 || budget_is_worse(&outcome, &worst.outcome))
            worst = (BudgetCheck){budgets.items[i], outcome};
    }
    return worst;
}
