/* Samples give the shares, and the calls' own times give the totals. */
#include "profile/findings.h"
#include "core/stats/causes.h"
#include "core/stats/paired_blocks.h"
#include <math.h>
#include <string.h>

#define RESOLUTION_NS 25e3     /* a sample may leave its call this much longer */
#define TYPICAL_UP_TO 0.75     /* the quantile */
#define SMALLEST_SHARE 0.02    /* of a call, for a function's excess to be listed */
#define SURE_ERRORS 4          /* standard errors: many functions are tried */
#define MAIN_SHARE 0.25        /* of the slow calls' excess; with that, */
#define MORE_THAN_ONE_CALL 1.5 /* standard errors do, which one freak call never reaches */

/* The sum of a function's squared figures, by its name. */
typedef GHashTable Squares;

static Squares *squares_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static double squares_get(Squares *squares, const char *function)
{
    const double *sum = g_hash_table_lookup(squares, function);
    return sum ? *sum : 0;
}

static void squares_add(Squares *squares, const char *function, double figure)
{
    double sum = squares_get(squares, function) + figure * figure;
    g_hash_table_replace(squares, g_strdup(function), g_memdup2(&sum, sizeof sum));
}

static void squares_add_changes(Squares *squares, const Stacks *after, const Stacks *before, double scale)
{
    g_autoptr(GArray) costs = stacks_functions(after, before);
    for (guint i = 0; i < costs->len; i++) {
        const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
        squares_add(squares, cost->function, function_change(cost) * scale);
    }
}

static const CallSample *sample_at(const Recording *recording, guint index)
{
    return &g_array_index(recording->samples, CallSample, index);
}

static double time_of(const Recording *recording, size_t call)
{
    return g_array_index(recording->times, double, call);
}

/* Some calls of a recording. */
typedef struct {
    size_t first, end;
    double longest;
} Calls;

static bool is_among(const Recording *recording, Calls calls, size_t call)
{
    return call >= calls.first && call < calls.end && time_of(recording, call) <= calls.longest;
}

/* Their stacks, adding up to `total`. Adds the variance that sampling gives each function. */
static Stacks *pooled(const Recording *recording, Calls calls, double total, Squares *variances)
{
    double weight = 0;
    for (guint i = 0; i < recording->samples->len; i++)
        weight += is_among(recording, calls, sample_at(recording, i)->call) ? sample_at(recording, i)->weight : 0;
    Stacks *stacks = stacks_new();
    if (weight == 0) /* as when a cache's hits take a thousandth of the time */
        stacks_add_folded(stacks, "(too short to be sampled)", total);
    for (guint i = 0; i < recording->samples->len; i++) {
        const CallSample *sample = sample_at(recording, i);
        if (!is_among(recording, calls, sample->call))
            continue;
        const char *last = strrchr(sample->stack, ';');
        stacks_add_folded(stacks, sample->stack, sample->weight / weight * total);
        squares_add(variances, last ? last + 1 : sample->stack, sample->weight / weight * total);
    }
    return stacks;
}

/* No sample counts for more than its call, since a short call may be among them only for having been sampled. */
typedef struct {
    Stacks *sum;
    Squares *squares;
    double count;
} SlowCalls;

static SlowCalls add_up_slow_calls(const Recording *recording, double shortest)
{
    SlowCalls slow = {stacks_new(), squares_new()};
    for (guint first = 0, end; first < recording->samples->len; first = end) {
        size_t call = sample_at(recording, first)->call;
        double time = time_of(recording, call);
        for (end = first; end < recording->samples->len && sample_at(recording, end)->call == call;)
            end++;
        if (time < shortest)
            continue;
        g_autoptr(Stacks) one = stacks_new();
        for (guint i = first; i < end; i++)
            stacks_add_folded(one, sample_at(recording, i)->stack, fmin(sample_at(recording, i)->weight, time));
        stacks_merge(slow.sum, one, 1);
        squares_add_changes(slow.squares, one, NULL, 1);
        slow.count++;
    }
    return slow;
}

/* The variance of the mean of `count` figures. */
static double variance_of_mean(double mean, double squares, double count)
{
    return fmax(squares / count - mean * mean, 0) / (count - 1);
}

static void find_tail(Findings *found, const Recording *recording, const double *sorted, Squares *variances)
{
    size_t n = found->calls, slowest = causes_slowest_count(n);
    double mean = 0, median = quantile_sorted(sorted, n, 0.5);
    for (size_t i = n - slowest; i < n; i++)
        mean += sorted[i] / (double)slowest;
    if (mean - median < RESOLUTION_NS)
        return;
    SlowCalls slow = add_up_slow_calls(recording, sorted[n - slowest]);
    g_autoptr(Stacks) sum = slow.sum;
    g_autoptr(GHashTable) squares = slow.squares;
    if (slow.count < 2)
        return;
    double scale = mean / stacks_total(sum), each = scale * slow.count;
    found->slow_calls = slowest;
    stacks_merge(found->tail = stacks_new(), sum, scale);
    g_array_unref(found->tail_functions);
    found->tail_functions = stacks_functions(found->tail, found->typical);
    for (guint i = found->tail_functions->len; i-- > 0;) {
        const FunctionCost *cost = &g_array_index(found->tail_functions, FunctionCost, i);
        double excess = function_change(cost);
        double error =
            sqrt(variance_of_mean(cost->own, squares_get(squares, cost->function) * each * each, slow.count) +
                 squares_get(variances, cost->function));
        double by_chance = sqrt(cost->own_before * fmin(SAMPLER_PERIOD_NS, mean) / slow.count); /* of sampling */
        if (excess < fmax(SMALLEST_SHARE * mean, RESOLUTION_NS) || excess < SURE_ERRORS * by_chance ||
            excess < error * (excess >= MAIN_SHARE * (mean - median) ? MORE_THAN_ONE_CALL : SURE_ERRORS))
            g_array_remove_index(found->tail_functions, i);
    }
}

Findings findings_of(const Recording *recording)
{
    size_t n = recording->times->len;
    g_autofree double *sorted = g_new0(double, n + 1);
    sort_into(sorted, (const double *)(const void *)recording->times->data, n);
    g_autoptr(GHashTable) variances = squares_new();
    Calls typical = {0, n, quantile_sorted(sorted, MAX(n, 1), TYPICAL_UP_TO) + RESOLUTION_NS};
    Findings found = {.calls = n,
                      .samples = recording->samples->len,
                      .typical = pooled(recording, typical, quantile_sorted(sorted, MAX(n, 1), 0.5), variances),
                      .tail_functions = g_array_new(false, false, sizeof(FunctionCost))};
    found.typical_functions = stacks_functions(found.typical, NULL);
    for (guint i = found.typical_functions->len; i-- > 0;)
        if (g_array_index(found.typical_functions, FunctionCost, i).own <= 0)
            g_array_remove_index(found.typical_functions, i);
    if (found.typical_functions->len)
        find_tail(&found, recording, sorted, variances);
    return found;
}

void findings_clear(Findings *findings)
{
    g_clear_pointer(&findings->typical, stacks_free);
    g_clear_pointer(&findings->tail, stacks_free);
    g_clear_pointer(&findings->typical_functions, g_array_unref);
    g_clear_pointer(&findings->tail_functions, g_array_unref);
}

/* A round's part of the mean call of all rounds. */
static Stacks *part_of_round(const Rounds *side, size_t round, size_t rounds, Squares *variances)
{
    Calls calls = {round ? side->ends[round - 1] : 0, side->ends[round], INFINITY};
    double total = 0;
    for (size_t call = calls.first; call < calls.end; call++)
        total += time_of(side->recording, call) / (double)((calls.end - calls.first) * rounds);
    return pooled(side->recording, calls, total, variances);
}

static double lighter_call(const Stacks *before, const Stacks *after)
{
    return fmin(stacks_total(before), stacks_total(after));
}

GArray *findings_changed(const Rounds *base, const Rounds *head, size_t rounds)
{
    g_autoptr(Stacks) before = stacks_new(), after = stacks_new();
    g_autoptr(GHashTable) variances = squares_new(), squares = squares_new();
    for (size_t round = 0; round < rounds; round++) {
        g_autoptr(Stacks) old = part_of_round(base, round, rounds, variances);
        g_autoptr(Stacks) new = part_of_round(head, round, rounds, variances);
        stacks_merge(before, old, 1);
        stacks_merge(after, new, 1);
        squares_add_changes(squares, new, old, (double)rounds);
    }
    GArray *costs = stacks_functions(after, before);
    for (guint i = costs->len; i-- > 0;) {
        const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
        double change = function_change(cost), size = fabs(change);
        double scatter = sqrt(variance_of_mean(change, squares_get(squares, cost->function), (double)rounds));
        if (size <= smallest_function_change(cost->own_before, cost->own, lighter_call(before, after)) ||
            size < blocks_critical_value(rounds) * scatter ||
            size < SURE_ERRORS * sqrt(squares_get(variances, cost->function)))
            g_array_remove_index(costs, i);
    }
    return costs;
}

GArray *findings_changed_roughly(const Stacks *before, const Stacks *after)
{
    GArray *costs = stacks_functions(after, before);
    for (guint i = costs->len; i-- > 0;) {
        const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
        if (may_be_noise(cost->own_before, cost->own, lighter_call(before, after)))
            g_array_remove_index(costs, i);
    }
    return costs;
}
