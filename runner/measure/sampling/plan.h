/* The sampling plan, which commands, C functions and Python callables share. */
#pragma once
#include "core/base/parse.h"
#include "core/model/budget_text.h"
#include <sched.h>

#define PLAN_AUTO (-1)
#define COUNT_WARMUP 1 /* the calls before one whose instructions are counted, by default */
#define MOST_THREADS 4096
#define MOST_CONCURRENCY 256
#define VALIDATE_ALL (-1)

/* Zero means "not given" in every field but `warmup`. Times are in ns. */
typedef struct {
    int warmup, repeats; /* or PLAN_AUTO */
    int processes;
    int gate_pairs;   /* automatic repeats start with this many pairs, and end once PAIRS_ALLOWANCE is ruled out */
    double precision; /* the width of p99's interval, over p99, at which automatic repeats end */
    double max_time;  /* for automatic sampling of one case */
    double timeout;   /* for one call or step */
    GArray *threads, *rates, *concurrencies; /* of double: a case for each combination (suite/settings.h) */
    int validated_calls;                     /* in a row at the end, or VALIDATE_ALL */
    char *cpu_list;                          /* as typed; NULL when not pinned */
    cpu_set_t cpus;
    BudgetsByMetric budgets;
    bool memory, instructions, validate_only, allow_instrumented, show_output, discard_output;
} Plan;

static inline void plan_clear(Plan *plan)
{
    g_free(plan->cpu_list);
    g_clear_pointer(&plan->threads, g_array_unref);
    g_clear_pointer(&plan->rates, g_array_unref);
    g_clear_pointer(&plan->concurrencies, g_array_unref);
    budgets_by_metric_clear(&plan->budgets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)
