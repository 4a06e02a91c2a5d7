/* The sampling plan, which commands, C functions and Python callables share, and the reading of its values. */
#pragma once
#include "core/base/error.h"
#include "core/model/budgets.h"
#include <sched.h>

#define PLAN_AUTO (-1)
#define MOST_THREADS 4096

/* The budgets of a case or of a command line. Each applies when its metric is measured. Starts as {0}. */
typedef struct {
    Budgets time, size;
} BudgetsByMetric;

void budgets_by_metric_clear(BudgetsByMetric *budgets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BudgetsByMetric, budgets_by_metric_clear)

/* Zero means "not given" in every field but `warmup`. Times are in ns. */
typedef struct {
    int warmup, repeats; /* or PLAN_AUTO */
    int processes;
    double precision; /* the width of p99's interval, over p99, at which automatic repeats end */
    double max_time;  /* for automatic sampling of one case */
    double timeout;   /* for one call or step */
    int threads;
    const char *cpu_list; /* as typed; NULL when not pinned */
    cpu_set_t cpus;
    BudgetsByMetric budgets;
    bool memory, validate_only, allow_instrumented, show_output;
    void (*show_progress)(const char *label, size_t done, size_t total);
} Plan;

static inline void plan_clear(Plan *plan)
{
    budgets_by_metric_clear(&plan->budgets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

/* Each reader leaves *out alone for a NULL text. An error begins with `what`. */
bool parse_count(const char *what, const char *text, int low, int high, int *out, GError **error);
/* "500ms", "2 min", or bare seconds. */
bool parse_duration(const char *what, const char *text, double *ns, GError **error);
/* "30" or "0.5s", from 0 to a day. */
bool parse_wait(const char *what, const char *text, double *seconds, GError **error);
/* "5%" or "5", as 0.05. */
bool parse_percentage(const char *what, const char *text, double *share, GError **error);
/* "2" or "0,2-3". */
bool parse_cpus(const char *what, const char *text, cpu_set_t *cpus, GError **error);
/* Adds budgets such as "33ms", "p95:33ms", "30fps", "30fps miss 5%" and "100MiB", with commas or semicolons between.
 * One that names no percentile gets `percentile`; where that is 0, 99 for time and 50 for memory. */
bool parse_budgets(const char *what, const char *text, double percentile, BudgetsByMetric *out, GError **error);
