/* Carries out the sampling plan. Samples are taken in stages, and each stage is one unbroken batch a process, since a
 * call that follows a pause is slower and would pass for a tail. */
#include "measure/sampling/timing.h"
#include "core/base/limits.h"
#include "core/model/budgets.h"
#include "core/stats/doubts.h"
#include "core/stats/paired_blocks.h"
#include "lib/clock.h"
#include "process/console.h"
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
    Causes causes;          /* of every call; pairs have none */
    GArray *process_starts; /* of double */
    Load *load;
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
    g_array_unref(timing->process_starts);
    g_clear_pointer(&timing->load, load_free);
    timing->measurements[0].load = NULL;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Timing, timing_clear)

Budgets measurement_budgets(const Measurement *measurement, bool is_size)
{
    const BudgetsByMetric *flags = &measurement->plan->budgets;
    const BudgetsByMetric *budgets = (is_size ? flags->size : flags->time).count ? flags : &measurement->one->budgets;
    return is_size ? budgets->size : budgets->time;
}

static Budgets failure_budgets(const Measurement *measurement)
{
    Budgets flags = measurement->plan->budgets.failures;
    return flags.count ? flags : measurement->one->budgets.failures;
}

static bool is_paced(const Case *one)
{
    return one->rate > 0 || one->concurrency > 1;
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
    if (timing->samples[0]->len)
        g_array_append_vals(timing->process_starts, &(double){timing->samples[0]->len}, 1);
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
    if (suite_runs_commands(timing->lead->suite) || timing->load || !samples->len)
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
    bool passes_gate = timing->lead->plan->gate_pairs && paired.ratio.high <= 1 + PAIRS_ALLOWANCE;
    return n < P99_FEWEST_SAMPLES || (paired.verdict == PAIRED_INCONCLUSIVE && !passes_gate)
               ? next_look(n, P99_FEWEST_SAMPLES)
               : n;
}

static size_t wanted_for_precision(const Timing *timing, const double *sorted, size_t n)
{
    double precision = timing->lead->plan->precision > 0 ? timing->lead->plan->precision : DEFAULT_PRECISION;
    Estimate p99 = quantile_estimate(sorted, n, 0.99);
    return p99.high - p99.low <= precision * p99.value ? n : next_look(n, quantile_samples_needed(0.99));
}

/* Gives a result the outcome that one side has so far. */
static void fill_outcome(const Timing *timing, int side, Result *result)
{
    result->n = timing->samples[side]->len;
    result->samples = g_memdup2(values(timing->samples[side]), result->n * sizeof(double));
    result->process_start_count = timing->process_starts->len;
    result->process_starts = g_memdup2(values(timing->process_starts), timing->process_starts->len * sizeof(double));
    result->causes = timing->causes;
    result->causes.calls = g_memdup2(timing->causes.calls, timing->causes.count * sizeof(SlowCall));
    if (timing->load)
        load_apply(timing->load, result);
    g_autofree double *room = g_new(double, result->n);
    if (result->n && result->causes.recorded)
        causes_keep_slow(&result->causes, result->samples, result->n, room);

    /* Pairs are made back to back, which says nothing of a budget under load. */
    if (timing->load || !is_paced(timing->lead->one))
        result->budgets = budgets_copy(measurement_budgets(&timing->measurements[side], false));
    Budgets on_failures = failure_budgets(timing->lead);
    for (size_t i = 0; timing->load && i < on_failures.count; i++)
        budgets_add(&result->budgets, on_failures.items[i]);
    if (result->failures.failed && !on_failures.count)
        budgets_add(&result->budgets, budget_of_failures(0));
}

/* Drops the samples, if there is time to take as many again. A neighbour may have left by then. */
static bool start_again(Timing *timing, double affordable)
{
    if (timing->retakes == MOST_RETAKES || affordable < timing->samples[0]->len)
        return false;
    timing->retakes++;
    g_array_set_size(timing->samples[0], 0);
    timing->causes.count = 0;
    g_array_set_size(timing->process_starts, 0);
    if (timing->load)
        load_start_again(timing->load);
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
    g_autoptr(Result) so_far = result_new(NULL);
    so_far->frames = lead->one->frames;
    fill_outcome(timing, 0, so_far);
    size_t n = so_far->n, wanted = n, calls = timing->samples[0]->len;
    if (n == 0)
        return 0;
    g_autofree double *sorted = result_sorted(so_far);
    if (timing->is_auto)
        wanted = timing->sides == 2 ? wanted_for_pairs(timing) : wanted_for_precision(timing, sorted, n);

    double affordable = fmax((timing->max_time - since(timing->started)) / timing->round_cost, 0);
    if (result_summary(so_far).doubts & DOUBT_DISTURBED && !so_far->failures.failed && start_again(timing, affordable))
        return (int)calls;
    for (size_t i = 0; i < budgets.count; i++) {
        BudgetOutcome outcome = budgets_judge_one(so_far->budgets, i, so_far).outcome;
        size_t needed = samples_to_judge_alone(budgets.items[i].percentile / 100);
        /* More samples of the same disturbance would prove nothing. */
        if (outcome.verdict != BUDGET_UNPROVEN || (outcome.disturbed && n >= needed))
            continue;
        wanted = MAX(wanted, next_look(n, needed));
        /* With fewer, a budget can never be met; only a time limit that the user set stands in the way. */
        if (n < needed && lead->plan->max_time == 0)
            affordable = fmax(affordable, (double)(needed - n));
    }
    double more = fmin(fmin((double)(wanted - n), MOST_AUTO_SAMPLES - (double)calls), affordable);
    return more >= 1 && (more >= (double)n / 10 || (size_t)more == wanted - n) ? (int)more : 0;
}

static void add_result(Timing *timing, int side)
{
    Measurement *measurement = &timing->measurements[side];
    Result *result = measurement_add_result(measurement, "time", "ns");
    fill_outcome(timing, side, result);
    g_autofree char *failures = timing->load ? load_describe_failures(timing->load) : NULL;
    if (!result->n) {
        g_clear_pointer(&result->samples, g_free);
        result->error = g_steal_pointer(&failures);
        return;
    }
    if (failures)
        note("%s: %s", timing->lead->progress->label, failures);
    result->warmup =
        timing->load && timing->warmup ? MAX(timing->warmup, measurement->one->concurrency) : timing->warmup;
    result->conditions.preliminary = timing->lead->one->rounds && result->n < P99_FEWEST_SAMPLES;
    observation_apply(&measurement->observation, suite_threads(measurement->suite, measurement->one), result);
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
        return MAX(MAX(FIRST_AUTO_SAMPLES, lead->plan->gate_pairs), lead->plan->processes);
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
    g_assert(sides >= 1 && sides <= MOST_SIDES);
    const Measurement *lead = &measurements[sides - 1];
    const Plan *plan = lead->plan;
    g_auto(Timing) timing = {.measurements = measurements,
                             .sides = sides,
                             .lead = lead,
                             .process_starts = g_array_new(FALSE, FALSE, sizeof(double)),
                             .processes = process_count(lead, sides),
                             .warmup = lead->one->warmup >= 0 ? lead->one->warmup : plan->warmup,
                             .is_auto = plan->repeats == PLAN_AUTO,
                             .max_time = plan->max_time > 0 ? plan->max_time : DEFAULT_MAX_TIME_NS,
                             .started = clock_ns(CLOCK_MONOTONIC)};
    for (int side = 0; side < MOST_SIDES; side++)
        timing.samples[side] = g_array_new(FALSE, FALSE, sizeof(double));
    bool counts_failures = is_paced(lead->one) || failure_budgets(lead).count || plan->validated_calls == VALIDATE_ALL;
    if (sides == 1 && counts_failures && !(measurements[0].load = timing.load = load_new(lead->one->rate, error)))
        return false;
    for (int count = first_stage(lead); count > 0; count = next_stage(&timing))
        if (!take_stage(&timing, count, error))
            return false;
    if (!finish_processes(&timing, error))
        return false;
    for (int side = 0; side < sides; side++)
        add_result(&timing, side);
    return true;
}
