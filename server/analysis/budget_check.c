/* Finds the budgets that apply to a result, and keeps the worst outcome. */
#include "analysis/budget_check.h"

static void keep_worse(BudgetCheck *check, const Result *result, const Budget *budget)
{
    if (budget->percentile == 0)
        return;
    BudgetOutcome outcome = results_judge_budget(&result, 1, budget);
    if (check->budget.percentile == 0 || budget_is_worse(outcome.verdict, check->outcome.verdict))
        *check = (BudgetCheck){*budget, outcome};
}

BudgetCheck budget_check_point(Db *db, int64_t project, const GPtrArray *rules, const Series *series,
                               const Point *point)
{
    BudgetCheck check = {0};
    g_autoptr(GPtrArray) budgets = g_ptr_array_new();
    for (size_t i = 0; i < rules->len; i++) {
        BudgetRule *rule = rules->pdata[i];
        if (budget_rule_applies(rule, series->benchmark, series->metric))
            g_ptr_array_add(budgets, &rule->budget);
    }
    if (point->digest.failed || (budgets->len == 0 && !point->digest.has_budget))
        return check;
    g_autoptr(Result) result = result_load(db, project, point->place.result, NULL, NULL);
    if (!result)
        return check;
    series_name_result(series, result);
    keep_worse(&check, result, &result->budget);
    for (size_t i = 0; i < budgets->len; i++)
        keep_worse(&check, result, budgets->pdata[i]);
    return check;
}

void budget_check_report(Db *db, int64_t project, Report *report)
{
    g_autoptr(GPtrArray) rules = budgets_list(db, project);
    for (size_t i = 0; i < report->rows->len; i++) {
        ReportRow *row = report->rows->pdata[i];
        row_judge_budget(row, &row->result->budget);
        g_autofree char *benchmark = rules->len ? benchmark_resolve(db, project, row->result->benchmark) : NULL;
        for (size_t j = 0; j < rules->len; j++) {
            const BudgetRule *rule = rules->pdata[j];
            if (budget_rule_applies(rule, benchmark, row->result->metric))
                row_judge_budget(row, &rule->budget);
        }
    }
}
