/* Measures the memory of one case. */
#include "measure/sampling/memory.h"
#include "measure/sampling/timing.h"

#define DEFAULT_PROCESSES 5

static bool measure_once(Measurement *measurement, bool trace, MemoryUse *use, GError **error)
{
    g_autoptr(Session) session = session_start(measurement, error);
    return session && session_measure_memory(session, trace, use, error) && session_finish(session, error);
}

static Result *add_metric(const Measurement *measurement, const char *metric, const MemoryUse *uses, size_t n,
                          size_t offset)
{
    Result *result = measurement_add_result(measurement, metric, "bytes");
    result->n = n;
    result->warmup = 0;
    result->frames = 1;
    result->samples = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        result->samples[i] = G_STRUCT_MEMBER(double, &uses[i], offset);
    observation_apply(&measurement->observation, suite_threads(measurement->suite, measurement->one), result);
    return result;
}

static void add_results(const Measurement *measurement, const MemoryUse *uses, size_t n)
{
    add_metric(measurement, "peak_rss", uses, n, offsetof(MemoryUse, peak_rss))->budgets =
        budgets_copy(measurement_budgets(measurement, true));
    if (!suite_runs_commands(measurement->suite))
        add_metric(measurement, "rss_rise", uses, n, offsetof(MemoryUse, rss_rise));
    if (measurement->suite->kind == SUITE_PYTHON)
        add_metric(measurement, "peak_allocated", uses, n, offsetof(MemoryUse, peak_allocated));
}

static size_t process_count(const Measurement *lead, int sides)
{
    int asked = MAX(lead->plan->repeats, lead->plan->processes);
    if (asked > 0)
        return (size_t)asked;
    size_t count = sides == 2 ? MEMORY_PAIRS : DEFAULT_PROCESSES;
    Budgets budgets = measurement_budgets(lead, true);
    for (size_t i = 0; i < budgets.count; i++)
        count = MAX(count, samples_to_judge_alone(budgets.items[i].percentile / 100));
    return count;
}

bool memory_measure(Measurement *measurements, int sides, GError **error)
{
    const Measurement *lead = &measurements[sides - 1];
    size_t n = process_count(lead, sides);
    int passes = lead->suite->kind == SUITE_PYTHON ? 2 : 1; /* tracing allocations takes memory of its own */
    g_autofree MemoryUse *uses = g_new0(MemoryUse, n * sides);
    lead->progress->total = n * sides * passes;
    for (int pass = 0; pass < passes; pass++)
        for (size_t i = 0; i < n; i++)
            for (int side = 0; side < sides; side++)
                if (!measure_once(&measurements[side], pass == 1, &uses[side * n + i], error))
                    return false;
    for (int side = 0; side < sides; side++)
        add_results(&measurements[side], &uses[side * n], n);
    return true;
}
