/* Carries out the sampling plan. Samples are taken in stages, and each stage is one unbroken batch a process, since a
 * call that follows a pause is slower and would pass for a tail. */
#include "measure/sampling/timing.h"
#include "core/base/limits.h"
#include "core/model/budgets.h"
#include "core/stats/doubts.h"
#include "core/stats/paired_blocks.h"
#include "lib/clock.h"
#include <math.h>

#define DEFAULT_PRECISION 0.10
#define DEFAULT_MAX_TIME_NS 10e9
#define FIRST_AUTO_SAMPLES 5
#define MOST_AUTO_SAMPLES 100000
#define FIRST_STEADY_CHECK 48
#define STEADY_LOOKS 3
#define SHORTEST_AUTO_WARMUP_NS 0.25e9
#define MOST_RETAKES 2
#define REWARMING_NS 2e6
/* One process of a function is a little faster or slower than the next for its whole life, by where its code and data
 * happen to lie. With a single process a side, that would be taken for a difference. */
#define PAIRED_FUNCTION_PROCESSES 10
#define FEWEST_PAIRS_A_PROCESS 5

typedef struct {
    Measurement *measurements;
    int sides;
    const Measurement *lead;
    Session *sessions[MOST_SIDES];
    GArray *samples[MOST_SIDES];
    Causes causes; /* of every call; pairs have none */
    int retakes;
    int processes;
    int warmup; /* PLAN_AUTO until the first process has found it */
    bool is_auto;
    double max_time;
    int64_t started;
    double round_cost; /* wall time for one sample of every side, in the last batch */
} Timing;

static void timing_clear(Timing *timing)
{
    g_free(timing->causes.calls);
    for (int side = 0; side < MOST_SIDES; side++) {
        g_clear_pointer(&timing->sessions[side], session_free);
        g_clear_pointer(&timing->samples[side], g_array_unref);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Timing, timing_clear)

Budgets measurement_budgets(const Measurement *measurement, bool is_size)
{
    const BudgetsByMetric *flags = &measurement->plan->budgets;
    const BudgetsByMetric *budgets = (is_size ? flags->size : flags->time).count ? flags : &measurement->one->budgets;
    return is_size ? budgets->size : budgets->time;
}

static double since(int64_t start)
{
    return (double)(clock_ns(CLOCK_MONOTONIC) - start);
}

static const double *values(const GArray *samples)
{
    return (const double *)(const void *)samples->data;
}

/* Warms up until the times are steady, or for half of the time allowed. A gentle fall hides in the noise of a short
 * stretch, so that takes a least time and several looks in a row. Gives the number of calls, or -1. */
static int find_warmup(const Timing *timing, Session *session, GError **error)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    for (int count = 1, steady_looks = 0; count > 0 && times->len < MOST_AUTO_SAMPLES;) {
        if (!session_time(session, 0, count, ANY_CPU, times, NULL, error))
            return -1;
        int n = (int)times->len;
        steady_looks = warmup_is_steady(values(times), times->len) ? steady_looks + 1 : 0;
        if (steady_looks >= STEADY_LOOKS && since(start) >= SHORTEST_AUTO_WARMUP_NS)
            break;
        double affordable = (timing->max_time / 2 - since(start)) / (since(start) / n);
        count = (int)fmin(n < FIRST_STEADY_CHECK ? MIN(n, FIRST_STEADY_CHECK - n) : n / 2, fmax(affordable, 0));
    }
    return (int)times->len;
}

/* Gives the warm-up calls that are still to be made, or -1. */
static int start_processes(Timing *timing, GError **error)
{
    for (int side = 0; side < timing->sides; side++)
        if (!(timing->sessions[side] = session_start(&timing->measurements[side], error)))
            return -1;
    if (timing->warmup != PLAN_AUTO)
        return timing->warmup;
    for (int side = 0; side < timing->sides; side++) {
        int calls = find_warmup(timing, timing->sessions[side], error);
        if (calls < 0)
            return -1;
        timing->warmup = MAX(timing->warmup, calls);
    }
    timing->started = clock_ns(CLOCK_MONOTONIC);
    return 0;
}

static bool finish_processes(Timing *timing, GError **error)
{
    for (int side = 0; side < timing->sides; side++) {
        if (timing->sessions[side] && !session_finish(timing->sessions[side], error))
            return false;
        g_clear_pointer(&timing->sessions[side], session_free);
    }
    return true;
}

/* A short function that has just waited finds the CPU cold, so a few calls are discarded first. */
static int rewarming_calls(const Timing *timing)
{
    const GArray *samples = timing->samples[0];
    if (suite_runs_commands(timing->lead->suite) || !samples->len)
        return 0;
    return (int)fmin(REWARMING_NS / fmax(values(samples)[samples->len - 1], 1),
                     MIN(timing->warmup, TAILMARK_DEFAULT_WARMUP));
}

/* Both calls of a pair start on one CPU, as the CPUs of a busy machine differ. */
static bool take_pairs(Timing *timing, int warmup, int count, GError **error)
{
    for (int pair = 0; pair < count; pair++) {
        int first = g_random_int_range(0, 2), cpu = sched_getcpu();
        int discarded = pair == 0 && warmup ? warmup : rewarming_calls(timing);
        size_t done = timing->lead->progress->done;
        for (int order = 0; order < 2; order++)
            if (!session_time(timing->sessions[first ^ order], discarded, 1, cpu, timing->samples[first ^ order], NULL,
                              error))
                return false;
        if (pair > 0 || !warmup)
            timing->lead->progress->done = done + 2;
    }
    return true;
}

static double own_cpu(const Timing *timing)
{
    double cpu = (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (int side = 0; side < timing->sides; side++)
        cpu += timing->measurements[side].observation.cpu;
    return cpu;
}

static bool take_batch(Timing *timing, int warmup, int count, GError **error)
{
    MachineTimes before = machine_times();
    double own_before = own_cpu(timing);
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    if (timing->sides == 2
            ? !take_pairs(timing, warmup, count, error)
            : !session_time(timing->sessions[0], warmup, count, ANY_CPU, timing->samples[0], &timing->causes, error))
        return false;
    timing->round_cost = since(start) / (warmup + count);

    MachineTimes after = machine_times();
    for (int side = 0; side < timing->sides; side++) {
        MachineTimes *sum = &timing->measurements[side].observation.machine;
        sum->total += after.total - before.total;
        sum->busy += after.busy - before.busy - (own_cpu(timing) - own_before);
        sum->steal += after.steal - before.steal;
    }
    return true;
}

/* Takes `count` more samples: in the one process, which stays, or spread evenly over fresh ones. */
static bool take_stage(Timing *timing, int count, GError **error)
{
    int processes = MIN(timing->processes, count);
    Progress *progress = timing->lead->progress;
    int warmups = timing->sessions[0] ? 0 : processes * timing->warmup;
    progress->total =
        timing->warmup == PLAN_AUTO ? 0 : progress->done + (size_t)(timing->sides * ((gint64)count + warmups));
    for (int left = processes; left > 0; left--) {
        int share = count / left;
        count -= share;
        int warmup = timing->sessions[0] ? rewarming_calls(timing) : start_processes(timing, error);
        if (warmup < 0 || !take_batch(timing, warmup, share, error) ||
            (timing->processes > 1 && !finish_processes(timing, error)))
            return false;
    }
    return true;
}

/* The samples wanted next, if the question at hand is open: at least `needed`, and then twice as many each time, since
 * every look at an interval is another chance for it to mislead. */
static size_t next_look(size_t n, size_t needed)
{
    return n < needed ? needed : 2 * n;
}

static size_t wanted_for_pairs(const Timing *timing)
{
    size_t n = timing->samples[0]->len;
    Paired paired = paired_compare_blocks(values(timing->samples[0]), values(timing->samples[1]), n,
                                          (size_t)timing->processes, 0.5, SMALLEST_CHANGE);
    return n < P99_FEWEST_SAMPLES || paired.verdict == PAIRED_INCONCLUSIVE ? next_look(n, P99_FEWEST_SAMPLES) : n;
}

static size_t wanted_for_precision(const Timing *timing, const double *sorted, size_t n)
{
    double precision = timing->lead->plan->precision > 0 ? timing->lead->plan->precision : DEFAULT_PRECISION;
    Estimate p99 = quantile_estimate(sorted, n, 0.99);
    return p99.high - p99.low <= precision * p99.value ? n : next_look(n, quantile_samples_needed(0.99));
}

/* The causes that a result would have now. The caller frees them. */
static Causes slow_calls_so_far(const Timing *timing)
{
    Causes causes = timing->causes;
    causes.calls = g_memdup2(causes.calls, causes.count * sizeof(SlowCall));
    g_autofree double *room = g_new(double, timing->samples[0]->len);
    causes_keep_slow(&causes, values(timing->samples[0]), timing->samples[0]->len, room);
    return causes;
}

/* Drops the samples, if there is time to take as many again. A neighbour may have left by then. */
static bool start_again(Timing *timing, double affordable)
{
    if (timing->retakes == MOST_RETAKES || affordable < timing->samples[0]->len)
        return false;
    timing->retakes++;
    g_array_set_size(timing->samples[0], 0);
    timing->causes.count = 0;
    timing->measurements[0].observation.machine = (MachineTimes){0};
    return true;
}

/* How many more samples to take; 0 when the plan is fulfilled or the time is spent. */
static int next_stage(Timing *timing)
{
    const Measurement *lead = timing->lead;
    Budgets budgets = timing->sides == 1 ? measurement_budgets(lead, false) : (Budgets){0};
    if (lead->one->rounds || (!timing->is_auto && (lead->plan->repeats || !budgets.count)))
        return 0;
    size_t n = timing->samples[0]->len, wanted = n;
    g_autofree double *sorted = g_new(double, n);
    sort_into(sorted, values(timing->samples[0]), n);
    if (timing->is_auto)
        wanted = timing->sides == 2 ? wanted_for_pairs(timing) : wanted_for_precision(timing, sorted, n);

    double affordable = fmax((timing->max_time - since(timing->started)) / timing->round_cost, 0);
    Result so_far = {.metric = "time",
                     .unit = "ns",
                     .samples = (double *)values(timing->samples[0]),
                     .n = n,
                     .frames = lead->one->frames,
                     .causes = slow_calls_so_far(timing)};
    G_GNUC_UNUSED g_autofree SlowCall *owned = so_far.causes.calls;
    if (result_summary(&so_far).doubts & DOUBT_DISTURBED && start_again(timing, affordable))
        return (int)n;
    for (size_t i = 0; i < budgets.count; i++) {
        BudgetOutcome outcome = budgets_judge((Budgets){&budgets.items[i], 1}, &(const Result *){&so_far}, 1).outcome;
        size_t needed = samples_to_judge_alone(budgets.items[i].percentile / 100);
        /* More samples of the same disturbance would prove nothing. */
        if (outcome.verdict != BUDGET_UNPROVEN || (outcome.disturbed && n >= needed))
            continue;
        wanted = MAX(wanted, next_look(n, needed));
        /* With fewer, a budget can never be met; only a time limit that the user set stands in the way. */
        if (n < needed && lead->plan->max_time == 0)
            affordable = fmax(affordable, (double)(needed - n));
    }
    double more = fmin((double)MIN(wanted, MOST_AUTO_SAMPLES) - (double)n, affordable);
    return more >= 1 && (more >= (double)n / 10 || (size_t)more == wanted - n) ? (int)more : 0;
}

static void add_result(Timing *timing, int side)
{
    Measurement *measurement = &timing->measurements[side];
    Result *result = measurement_add_result(measurement, "time", "ns");
    if (timing->causes.recorded)
        result->causes = slow_calls_so_far(timing);
    result->n = timing->samples[side]->len;
    result->samples = g_array_steal(timing->samples[side], NULL);
    result->warmup = timing->warmup;
    result->budgets = budgets_copy(measurement_budgets(measurement, false));
    result->conditions.preliminary = timing->lead->one->rounds && result->n < P99_FEWEST_SAMPLES;
    observation_apply(&measurement->observation, suite_threads(measurement->suite, measurement->one, measurement->plan),
                      result);
    cJSON *observed = json_get(result->metadata, "observed");
    if (observed)
        json_set_number(&observed, "processes", timing->processes);
    if (observed && timing->retakes)
        json_set_number(&observed, "retakes", timing->retakes);
}

static int first_stage(const Measurement *lead)
{
    if (lead->one->rounds)
        return lead->one->rounds;
    if (lead->plan->repeats == PLAN_AUTO)
        return MAX(FIRST_AUTO_SAMPLES, lead->plan->processes);
    return lead->plan->repeats ? lead->plan->repeats : TAILMARK_DEFAULT_REPEATS;
}

static int process_count(const Measurement *lead, int sides)
{
    if (lead->plan->processes)
        return MIN(lead->plan->processes, first_stage(lead));
    if (sides == 1 || suite_runs_commands(lead->suite))
        return 1;
    if (lead->plan->repeats == PLAN_AUTO && !lead->one->rounds)
        return PAIRED_FUNCTION_PROCESSES;
    return CLAMP(first_stage(lead) / FEWEST_PAIRS_A_PROCESS, 1, PAIRED_FUNCTION_PROCESSES);
}

bool timing_measure(Measurement *measurements, int sides, GError **error)
{
    const Measurement *lead = &measurements[sides - 1];
    const Plan *plan = lead->plan;
    g_auto(Timing) timing = {.measurements = measurements,
                             .sides = sides,
                             .lead = lead,
                             .processes = process_count(lead, sides),
                             .warmup = lead->one->warmup >= 0 ? lead->one->warmup : plan->warmup,
                             .is_auto = plan->repeats == PLAN_AUTO,
                             .max_time = plan->max_time > 0 ? plan->max_time : DEFAULT_MAX_TIME_NS,
                             .started = clock_ns(CLOCK_MONOTONIC)};
    for (int side = 0; side < MOST_SIDES; side++)
        timing.samples[side] = g_array_new(FALSE, FALSE, sizeof(double));
    for (int count = first_stage(lead); count > 0; count = next_stage(&timing))
        if (!take_stage(&timing, count, error))
            return false;
    if (!finish_processes(&timing, error))
        return false;
    for (int side = 0; side < sides; side++)
        add_result(&timing, side);
    return true;
}
