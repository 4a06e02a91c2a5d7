/* Reads budgets as flags and suites spell them. */
#pragma once
#include "core/base/error.h"
#include "core/model/budgets.h"

/* The budgets of a case or of a command line. Each applies when its metric is measured. Starts as {0}. */
typedef struct {
    Budgets time, size, failures;
} BudgetsByMetric;

void budgets_by_metric_clear(BudgetsByMetric *budgets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BudgetsByMetric, budgets_by_metric_clear)

/* Adds budgets such as "33ms", "p95:33ms", "30fps", "30fps miss 5%", "100MiB" and "1% failed", with commas or
 * semicolons between. One that names no percentile gets `percentile`; where that is 0, 99 for time and 50 for memory.
 */
bool parse_budgets(const char *what, const char *text, double percentile, BudgetsByMetric *out, GError **error);
