/* Steps in the median and the tails. A tail is judged relative to its own run's median, which takes out both a shift
 * of the whole distribution and whatever a slow host did to all samples alike. With no medians it is judged alone. */
#include "stats/shifts.h"
#include "stats/noise.h"
#include <math.h>
#include <stdlib.h>

#define TAIL_CAUTION 2.0 /* three statistics must not mean three times the false alarms */
#define SAME_PLACE 5
#define LEVEL_REACH 30

typedef struct {
    size_t n;
    size_t places[STEPS_WINDOW]; /* in the whole history */
    double values[STEPS_WINDOW], relative[STEPS_WINDOW];
} Tail;

static bool has_medians(const Percentiles *history)
{
    return !history->n || !isnan(history->values[STATISTIC_P50][0]);
}

static void gather_tail(const Percentiles *history, Statistic statistic, Tail *tail)
{
    tail->n = 0;
    for (size_t i = 0; i < history->n; i++) {
        double value = history->values[statistic][i],
               median = has_medians(history) ? history->values[STATISTIC_P50][i] : 1;
        if (median > 0 && isfinite(value / median)) {
            tail->places[tail->n] = i;
            tail->values[tail->n] = value;
            tail->relative[tail->n++] = value / median;
        }
    }
}

static bool has_step_between(const Steps *steps, size_t after, size_t until)
{
    for (size_t i = 0; i < steps->count; i++)
        if (steps->steps[i].at > after && steps->steps[i].at <= until)
            return true;
    return false;
}

/* The tail's own levels either side of a step in its relative values, up to the next step of either kind. */
static Step tail_levels(const Tail *tail, const Steps *relative, size_t index, const Steps *median)
{
    size_t at = relative->steps[index].at, from = at - STEPS_SHORTEST, to = at + STEPS_SHORTEST;
    size_t first = index ? relative->steps[index - 1].at : 0;
    size_t end = index + 1 < relative->count ? relative->steps[index + 1].at : tail->n;
    const size_t *places = tail->places;
    while (from > first && at - from < LEVEL_REACH && !has_step_between(median, places[from - 1], places[from]))
        from--;
    while (to < end && to - at < LEVEL_REACH && !has_step_between(median, places[to - 1], places[to]))
        to++;
    return (Step){places[at], window_quantile(tail->values + from, at - from, 0.5),
                  window_quantile(tail->values + at, to - at, 0.5)};
}

/* Whether one of `steps` is at the same place, and goes at least the share `part` of the same way. */
static bool has_like_step(const Steps *steps, const Step *step, double part)
{
    for (size_t i = 0; i < steps->count; i++) {
        const Step *other = &steps->steps[i];
        double share = log(other->after / other->before) / log(step->after / step->before);
        if (share > part && labs((long)other->at - (long)step->at) <= SAME_PLACE)
            return true;
    }
    return false;
}

static void find_tail_steps(const Percentiles *history, Statistic statistic, double smallest, double caution,
                            Steps found[STATISTIC_COUNT])
{
    Tail tail = {0};
    Steps relative, *steps = &found[statistic];
    gather_tail(history, statistic, &tail);
    steps_find(tail.relative, tail.n, smallest, caution, &relative);
    steps->count = 0;
    for (size_t i = 0; i < relative.count; i++) {
        Step step = tail_levels(&tail, &relative, i, &found[STATISTIC_P50]);
        /* A median that moves under a still tail changes their ratio too. */
        bool tail_moved = levels_differ(step.before, step.after, smallest) &&
                          (step.after > step.before) == (relative.steps[i].after > relative.steps[i].before);
        bool reported = has_like_step(&found[STATISTIC_P50], &step, 0.5) ||
                        (statistic == STATISTIC_P95 && has_like_step(&found[STATISTIC_P99], &step, 0));
        if (tail_moved && !reported)
            steps->steps[steps->count++] = step;
    }
}

void shifts_find(const Percentiles *history, double smallest, double caution, Steps found[STATISTIC_COUNT])
{
    SuiteHistory medians = {history->values[STATISTIC_P50], history->suite_shifts, history->n, history->split};
    found[STATISTIC_P50].count = 0;
    if (has_medians(history))
        suite_steps_find(&medians, smallest, caution, &found[STATISTIC_P50]);
    find_tail_steps(history, STATISTIC_P99, fmax(smallest, SMALLEST_TAIL_CHANGE), caution + TAIL_CAUTION, found);
    find_tail_steps(history, STATISTIC_P95, fmax(smallest, SMALLEST_TAIL_CHANGE), caution + TAIL_CAUTION, found);
}
