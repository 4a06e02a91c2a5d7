/* Measures the memory of one case. */
#include "measure/sampling/memory.h"
#include "measure/sampling/timing.h"

#define DEFAULT_PROCESSES 5
#define PAIRED_PROCESSES 12 /* enough pairs for a verdict */

static bool weigh_once(Subject *subject, bool trace, Weight *weight, GError **error)
{
    g_autoptr(Session) session = session_start(subject, error);
    return session && session_weigh(session, trace, weight, error) && session_finish(session, error);
}

static Result *add_metric(const Subject *subject, const char *metric, const Weight *weights, size_t n, size_t offset)
{
    Result *result = subject_add_result(subject, metric, "bytes");
    result->n = n;
    result->warmup = 0;
    result->frames = 1;
    result->samples = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        result->samples[i] = G_STRUCT_MEMBER(double, &weights[i], offset);
    observation_apply(&subject->observation, suite_threads(subject->suite, subject->one, subject->plan), result);
    return result;
}

static void add_results(const Subject *subject, const Weight *weights, size_t n)
{
    add_metric(subject, "peak_rss", weights, n, offsetof(Weight, peak_rss))->budgets =
        budgets_copy(subject_budgets(subject, true));
    if (!suite_runs_commands(subject->suite))
        add_metric(subject, "rss_rise", weights, n, offsetof(Weight, rss_rise));
    if (subject->suite->kind == SUITE_PYTHON)
        add_metric(subject, "peak_allocated", weights, n, offsetof(Weight, peak_allocated));
}

static size_t process_count(const Subject *lead, int sides)
{
    int asked = MAX(lead->plan->repeats, lead->plan->processes);
    if (asked > 0)
        return (size_t)asked;
    size_t count = sides == 2 ? PAIRED_PROCESSES : DEFAULT_PROCESSES;
    Budgets budgets = subject_budgets(lead, true);
    for (size_t i = 0; i < budgets.count; i++)
        count = MAX(count, quantile_samples_needed(budgets.items[i].percentile / 100));
    return count;
}

bool memory_measure(Subject *subjects, int sides, GError **error)
{
    const Subject *lead = &subjects[sides - 1];
    size_t n = process_count(lead, sides);
    int passes = lead->suite->kind == SUITE_PYTHON ? 2 : 1; /* tracing allocations takes memory of its own */
    g_autofree Weight *weights = g_new0(Weight, n * sides);
    lead->progress->total = n * sides * passes;
    for (int pass = 0; pass < passes; pass++)
        for (size_t i = 0; i < n; i++)
            for (int side = 0; side < sides; side++)
                if (!weigh_once(&subjects[side], pass == 1, &weights[side * n + i], error))
                    return false;
    for (int side = 0; side < sides; side++)
        add_results(&subjects[side], &weights[side * n], n);
    return true;
}
