/* Tests of a run's samples. Each needs an effect that chance rarely gives and that is large enough to matter. */
#include "core/stats/doubts.h"
#include <math.h>

#define FEWEST_TO_TEST 24
#define BLOCKS 8
#define BEYOND_CHANCE 3.3 /* standard deviations: 1 clean run in 1,000 for each test */
#define START_SAMPLES 9
#define SMALLEST_SLOW_START 0.1
#define SMALLEST_CORRELATION 0.3
#define SMALLEST_CORRELATED_SPREAD 0.03
#define MOST_VARIANCE_INFLATION 3.0
#define MEDIAN_PICKS 127
#define STEADY_PICKS 256
#define SMALLEST_WARMUP_FALL 0.002
#define SLICES 20
#define FEWEST_FOR_MODES 60
#define SMALLEST_MODE_DISTANCE 0.05
#define COARSEST_TICK 0.02 /* of the median, when the samples show the ticks */
#define FEWEST_CLOCK_STEPS 10
#define ROUNDING_NS 1.5 /* a clock of 10 ns ticks reads 120 or 121, since its ticks are converted and rounded */
#define FINEST_ROUNDED_TICK_NS 6
#define BUSY_LOAD 0.25
#define BUSY_STEAL 0.05
#define CPU_RATIO_SLACK 1.25
#define STALLS_SHARE 0.15     /* of the run's time, in its slowest 1% of calls */
#define SHORTEST_STALL_NS 5e6 /* any machine pauses a process for less */
#define SHORTEST_STALL_MEDIANS 10
#define PLAIN_STALL_GAP 50
#define LEAST_RATE_REACHED 0.9
#define LATE_SHARE 0.1 /* of a percentile */
#define LEAST_MEDIAN_LATENESS_NS 20e3
#define LEAST_TAIL_LATENESS_NS 100e3

const DoubtText doubt_texts[] = {
    {"few_samples", "With fewer than 100 samples, p99 is little more than the slowest call.",
     "Take at least 100 samples, or 368 to bound p99.", DOUBT_FEW_SAMPLES},
    {"tail_unbounded", "p99 has no upper bound: the true value may be above every sample.",
     "Take at least 368 samples.", DOUBT_TAIL_UNBOUNDED, true},
    {"batch_means", "Each sample is a mean over many calls, which hides the slow ones.",
     "Time one call a sample to see the tail.", DOUBT_BATCH_MEANS},
    {"not_steady", "The level moved during the run: warm-up had not finished, or the machine drifted.",
     "Warm up for longer (--warmup auto), and check for throttling or state that grows.", DOUBT_NOT_STEADY},
    {"correlated", "Slow samples came in stretches, so the intervals are narrower than they should be.",
     "Quiet the machine, or take more samples in several processes (--processes).", DOUBT_CORRELATED},
    {"two_modes", "The samples form two separate groups, and a percentile can jump between them.",
     "Look at the distribution, and find what sends some calls down the slower path.", DOUBT_TWO_MODES},
    {"coarse_clock", "The clock's step is large beside the time of one call.",
     "Do more work in each call, or use a finer clock.", DOUBT_COARSE_CLOCK},
    {"extra_threads", "The workload used more threads than were requested.",
     "Limit the library's own thread pool, or request the threads that it uses.", DOUBT_EXTRA_THREADS},
    {"busy_machine", "Other work competed for the CPU during the run.",
     "Stop the other work, or measure on a quieter machine.", DOUBT_BUSY_MACHINE},
    {"disturbed", "The tail is mostly the machine's: the slowest calls waited while other processes had the CPU.",
     "Stop the other work, or give the benchmark a CPU of its own (--pin).", DOUBT_DISTURBED},
    {"stalls",
     "A few calls took much of the run's time. Calls that arrived meanwhile would have waited, and no sample shows "
     "that.",
     "Make calls at the rate at which they really come (--rate).", DOUBT_STALLS},
    {"rate_not_reached",
     "Calls fell behind their rate, so the samples hold a backlog that may grow with the run's length.",
     "Allow more in flight (--concurrency), or lower the rate.", DOUBT_RATE_NOT_REACHED},
    {"runner_late", "The runner could not keep up: it started calls late, and that time is in the samples.",
     "Shorten the setup and validator, allow more in flight (--concurrency), or free a CPU.", DOUBT_RUNNER_LATE},
    {"left_running", "The command left work running in the background, which is outside the clock.",
     "Make it wait for its work, or start a server in a step that is not timed.", DOUBT_LEFT_RUNNING},
    {"no_count", "The percentiles came without the number of calls, so they have no intervals.",
     "Give their count, or the samples.", DOUBT_NO_COUNT},
    {"failed_mixed_in",
     "Many calls failed, and the tool's figures include their times, so they are not held against other runs.",
     "Fix the failures, or post the tool's log of every request.", DOUBT_FAILED_MIXED_IN},
    {0},
};

/* The run in equal blocks, with each sample reduced to its quartile (0 to 3), so that no outlier counts for much. */
typedef struct {
    const double *samples;
    size_t n;
    double sums[BLOCKS];
    double variance;
    double correlation; /* of neighbours, within blocks: a drift alone does not raise it */
} SampleOrder;

static size_t block_start(size_t n, size_t block)
{
    return n * block / BLOCKS;
}

static SampleOrder order_of(const double *samples, const double *sorted, size_t n)
{
    SampleOrder order = {.samples = samples, .n = n};
    double lower = sorted[n / 4], middle = sorted[n / 2], upper = sorted[n - 1 - n / 4];
    double total = 0, total_squares = 0, within = 0, total_jumps = 0;
    for (size_t block = 0; block < BLOCKS; block++) {
        size_t start = block_start(n, block), end = block_start(n, block + 1);
        long sum = 0, squares = 0, jumps = 0;
        long last = (samples[start] > lower) + (samples[start] > middle) + (samples[start] > upper);
        for (size_t i = start; i < end; i++) {
            long score = (samples[i] > lower) + (samples[i] > middle) + (samples[i] > upper);
            sum += score;
            squares += score * score;
            jumps += (score - last) * (score - last);
            last = score;
        }
        order.sums[block] = sum;
        total += sum;
        total_squares += squares;
        total_jumps += jumps;
        within += squares - (double)sum * sum / (end - start);
    }
    order.variance = (total_squares - total * total / n) / n;
    order.correlation = within > 0 ? 1 - total_jumps / (2 * within) : 0;
    return order;
}

typedef struct {
    size_t from, to; /* blocks */
} Stretch;

static size_t stretch_size(const SampleOrder *order, Stretch stretch)
{
    return block_start(order->n, stretch.to) - block_start(order->n, stretch.from);
}

static double stretch_score(const SampleOrder *order, Stretch stretch)
{
    double sum = 0;
    for (size_t block = stretch.from; block < stretch.to; block++)
        sum += order->sums[block];
    return sum / stretch_size(order, stretch);
}

/* The median of evenly spaced samples of the stretch. */
static double stretch_level(const SampleOrder *order, Stretch stretch)
{
    double picks[MEDIAN_PICKS];
    size_t size = stretch_size(order, stretch), count = size < MEDIAN_PICKS ? size : MEDIAN_PICKS;
    for (size_t i = 0; i < count; i++)
        picks[i] = order->samples[block_start(order->n, stretch.from) + i * size / count];
    sort_values(picks, count);
    return quantile_sorted(picks, count, 0.5);
}

static bool stretches_differ(const SampleOrder *order, Stretch part, Stretch rest, double smallest, double clock_step)
{
    double correlation = order->correlation > 0 ? order->correlation : 0;
    double inflation = fmin((1 + correlation) / (1 - correlation), MOST_VARIANCE_INFLATION);
    double chance = order->variance * inflation * (1.0 / stretch_size(order, part) + 1.0 / stretch_size(order, rest));
    double gap = stretch_score(order, part) - stretch_score(order, rest);
    if (gap * gap <= BEYOND_CHANCE * BEYOND_CHANCE * chance)
        return false;
    double level = stretch_level(order, rest);
    return fabs(stretch_level(order, part) - level) > fmax(smallest * fabs(level), clock_step);
}

/* A shorter stretch moves the percentiles less, so it must differ by more. */
static bool drifts(const SampleOrder *order, double clock_step)
{
    static const struct {
        Stretch part, rest;
        double smallest;
    } pairs[] = {{{0, 1}, {4, 8}, 0.08}, {{0, 2}, {4, 8}, 0.05}, {{0, 4}, {4, 8}, 0.03}, {{6, 8}, {0, 4}, 0.05}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (stretches_differ(order, pairs[i].part, pairs[i].rest, pairs[i].smallest, clock_step))
            return true;
    return false;
}

/* A warm-up too short to move a block of a long run still fills its tail. */
static bool starts_in_tail(const double *samples, const double *sorted, size_t n)
{
    double tail = fmax(sorted[n - 1 - n / 20], sorted[n / 2] + SMALLEST_SLOW_START * fabs(sorted[n / 2]));
    size_t slow = 0;
    for (size_t i = 0; i < START_SAMPLES; i++)
        slow += samples[i] > tail;
    return 2 * slow > START_SAMPLES;
}

/* Stretches do no harm where nearly all samples agree, and a clock beats against a steady call by itself. */
static bool is_correlated(const SampleOrder *order, const double *sorted, double clock_step)
{
    size_t n = order->n;
    double spread = sorted[n - 1 - n / SLICES] - sorted[n / SLICES];
    return order->correlation > SMALLEST_CORRELATION && order->correlation * sqrt(n) > BEYOND_CHANCE &&
           spread > fmax(SMALLEST_CORRELATED_SPREAD * fabs(sorted[n / 2]), 2 * clock_step);
}

/* The least distance between different values, or between groups of values that differ only by rounding. Infinite when
 * all are equal. */
static double tick_of(const double *sorted, size_t n)
{
    double least = INFINITY, between_groups = INFINITY, group_start = sorted[0];
    bool is_grouped = true;
    for (size_t i = 1; i < n; i++) {
        double gap = sorted[i] - sorted[i - 1];
        least = gap > 0 && gap < least ? gap : least;
        if (gap > ROUNDING_NS) {
            between_groups = gap < between_groups ? gap : between_groups;
            group_start = sorted[i];
        }
        is_grouped &= sorted[i] - group_start <= ROUNDING_NS;
    }
    return is_grouped && between_groups >= FINEST_ROUNDED_TICK_NS && isfinite(between_groups) ? between_groups : least;
}

/* Whether the samples around the median repeat, in a run that is no constant such as a count. */
static bool has_ties(const double *sorted, size_t n)
{
    size_t reach = n / 40 + 1;
    return n > 2 && (sorted[n / 2 - reach] == sorted[n / 2] || sorted[n / 2 + reach] == sorted[n / 2]) &&
           sorted[n / SLICES] != sorted[n - 1 - n / SLICES];
}

static bool shows_ticks(const double *sorted, size_t n)
{
    return has_ties(sorted, n) && tick_of(sorted, n) > COARSEST_TICK * fabs(sorted[n / 2]);
}

double tick_shown(const double *sorted, size_t n)
{
    if (!has_ties(sorted, n))
        return 0;
    /* Two modes have a distance too, but only by chance is the median a multiple of it. */
    double tick = tick_of(sorted + n / SLICES, n - 2 * (n / SLICES)), ticks = round(sorted[n / 2] / tick);
    return fabs(sorted[n / 2] - ticks * tick) <= ROUNDING_NS * (1 + ticks) ? tick : 0;
}

/* Cuts the samples into slices of equal count, and looks for a slice far wider than some on both sides of it. */
static bool has_two_modes(const double *sorted, size_t n, double clock_step)
{
    double edges[SLICES + 1];
    for (size_t i = 0; i <= SLICES; i++)
        edges[i] = sorted[(n - 1) * i / SLICES];
    size_t span = n < 400 ? 2 : 1, last = SLICES - span;
    size_t densest_after[SLICES + 1], before = 0;
    densest_after[last] = last;
    for (size_t i = last; i-- > 0;) {
        size_t best = densest_after[i + 1];
        densest_after[i] = edges[i + span] - edges[i] < edges[best + span] - edges[best] ? i : best;
    }
    double contrast = (1.2 + 12 / sqrt((double)n / SLICES)) / span, tick = NAN;
    for (size_t valley = span; valley < last; valley++) {
        if (edges[valley] - edges[valley - span] < edges[before + span] - edges[before])
            before = valley - span;
        size_t after = densest_after[valley + 1];
        double left = edges[before + span] - edges[before], right = edges[after + span] - edges[after];
        double peak = left > right ? left : right, width = edges[valley + 1] - edges[valley];
        if (width <= contrast * peak || edges[after] - edges[before] < SMALLEST_MODE_DISTANCE * fabs(edges[before]))
            continue;
        tick = isnan(tick) ? fmax(tick_of(sorted, n), clock_step) : tick;
        if (width > contrast * (peak + tick))
            return true;
    }
    return false;
}

bool has_stalls(const double *sorted, size_t n)
{
    double least = fmax(SHORTEST_STALL_NS, SHORTEST_STALL_MEDIANS * sorted[n / 2]), all = 0, stalled = 0;
    if (n < FEWEST_TO_TEST || sorted[n - 1] < least)
        return false;
    for (size_t i = 0, first_slow = n - (n + 99) / 100; i < n; i++) {
        all += sorted[i];
        stalled += i >= first_slow && sorted[i] >= least ? sorted[i] : 0;
    }
    return stalled > STALLS_SHARE * all;
}

bool has_plain_stalls(const double *sorted, size_t n)
{
    for (size_t i = n - (n + 99) / 100; i > 0 && i < n; i++)
        if (sorted[i] >= PLAIN_STALL_GAP * sorted[i - 1])
            return has_stalls(sorted, n);
    return false;
}

static unsigned pacing_doubts(const Pacing *pacing, const double *sorted, size_t n)
{
    unsigned doubts = 0;
    if (pacing->rate_reached > 0 && pacing->rate_reached < LEAST_RATE_REACHED * pacing->rate)
        doubts |= DOUBT_RATE_NOT_REACHED;
    if (pacing->lateness_p50 > fmax(LATE_SHARE * sorted[n / 2], LEAST_MEDIAN_LATENESS_NS) ||
        pacing->lateness_p99 > fmax(LATE_SHARE * quantile_sorted(sorted, n, 0.99), LEAST_TAIL_LATENESS_NS))
        doubts |= DOUBT_RUNNER_LATE;
    return doubts;
}

static unsigned condition_doubts(const Conditions *conditions, double median)
{
    unsigned doubts = conditions->left_running ? DOUBT_LEFT_RUNNING : 0;
    int requested = conditions->threads_requested;
    if (requested > 0 &&
        (conditions->threads_observed > requested || conditions->cpu_ratio > CPU_RATIO_SLACK * requested))
        doubts |= DOUBT_EXTRA_THREADS;
    if (conditions->other_load > BUSY_LOAD || conditions->steal > BUSY_STEAL)
        doubts |= DOUBT_BUSY_MACHINE;
    if (conditions->clock_step_ns > 0 && median < FEWEST_CLOCK_STEPS * conditions->clock_step_ns)
        doubts |= DOUBT_COARSE_CLOCK;
    return doubts;
}

unsigned doubts_find(const double *samples, const double *sorted, size_t n, const Conditions *conditions)
{
    unsigned doubts =
        conditions ? condition_doubts(conditions, sorted[n / 2]) | pacing_doubts(&conditions->pacing, sorted, n) : 0;
    if (n < FEWEST_TO_TEST)
        return doubts;
    SampleOrder order = order_of(samples, sorted, n);
    double clock_step = conditions && conditions->clock_step_ns > 0 ? conditions->clock_step_ns : 0;
    if (drifts(&order, clock_step) || starts_in_tail(samples, sorted, n))
        doubts |= DOUBT_NOT_STEADY;
    if (is_correlated(&order, sorted, clock_step))
        doubts |= DOUBT_CORRELATED;
    if (shows_ticks(sorted, n))
        doubts |= DOUBT_COARSE_CLOCK;
    if (n >= FEWEST_FOR_MODES && has_two_modes(sorted, n, clock_step))
        doubts |= DOUBT_TWO_MODES;
    return doubts;
}

bool warmup_is_steady(const double *samples, size_t n)
{
    if (n < 2 * FEWEST_TO_TEST)
        return false;
    const double *recent = samples + n / 2;
    size_t size = n - n / 2, count = size < STEADY_PICKS ? size : STEADY_PICKS;
    double picks[STEADY_PICKS] = {0}, sorted[STEADY_PICKS];
    for (size_t i = 0; i < count; i++)
        picks[i] = recent[i * size / count];
    sort_into(sorted, picks, count);
    SampleOrder order = order_of(picks, sorted, count);
    /* Warming up for too long costs little, so a fall needs far less proof here than a doubt does. */
    Stretch early = {0, BLOCKS / 2}, late = {BLOCKS / 2, BLOCKS};
    double chance = sqrt(order.variance * 4 / count);
    return stretch_score(&order, early) - stretch_score(&order, late) <= chance ||
           stretch_level(&order, early) <= (1 + SMALLEST_WARMUP_FALL) * stretch_level(&order, late);
}
