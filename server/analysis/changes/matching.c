/* A change keeps its id while new points and backfills move it a little or alter its size a little. Triage and alerts
 * belong to the step that they were about, so they never pass to a step that merely lies nearby. */
#include "analysis/changes/matching.h"

/* Two sizes of one step differ by at most this share of the larger, plus the noise of a young level. */
#define SIZE_SLACK (1 / 3.0)
#define LEVEL_NOISE 0.03
#define PLAIN_NOISES 6.0

long index_of_result(const Window *window, int64_t result)
{
    for (size_t i = 0; i < window->n; i++)
        if (window->usable[i]->place.result == result)
            return (long)i;
    return -1;
}

long index_of_change(const Window *window, const Change *change)
{
    long at = index_of_result(window, change->place.result);
    if (at >= 0)
        return at;
    at = 0;
    while (at < (long)window->n && place_precedes(window->usable[at]->place, change->place))
        at++;
    return (at == 0 && !window->at_start) || (at == (long)window->n && !window->at_end) ? -1 : at;
}

/* 1 if a step is plainly larger than a change in the same direction, -1 if plainly smaller, else 0. */
static int compare_size(const Step *step, const Change *change)
{
    double now = fabs(log(step->after / step->before)), then = fabs(log(change->after / change->before));
    double slack = LEVEL_NOISE;
    if (!isfinite(now + then)) { /* a level of zero, or two of unlike sign */
        now = fabs(step->after - step->before);
        then = fabs(change->after - change->before);
        slack = 0;
    }
    return fabs(now - then) <= SIZE_SLACK * fmax(now, then) + slack ? 0 : now > then ? 1 : -1;
}

bool step_is_whole_at_once(const Window *window, Statistic statistic, const Step *step)
{
    double first = window->values[statistic][step->at];
    return !isnan(first) && (first > step->before) == (step->after > step->before) &&
           compare_size(step, &(Change){.before = step->before, .after = first}) <= 0;
}

static bool is_other_size(const Change *change, const Step *step, bool is_in_place)
{
    int size = compare_size(step, change);
    if (size > 0) /* the triage, or the alert that was sent, was about something smaller */
        return change->triaged || !is_in_place;
    return size < 0 && change->triaged && change->confirmed; /* a single run may have overstated it */
}

/* Whether the history plainly went to a change's level at `own`, and was back at the old one just before `at`. */
static bool came_back_between(const Window *window, const Change *change, long own, long at)
{
    const double *values = window->values[change->statistic];
    if (at <= own + 1 || !is_at_new_level(change, values[own]) || is_at_new_level(change, values[at - 1]))
        return false;
    double known[STEPS_WINDOW];
    size_t count = window_known(window, change->statistic, 0, window->n, known);
    return count >= STEPS_SHORTEST && fabs(values[own] - values[at - 1]) > PLAIN_NOISES * window_noise(known, count);
}

long change_distance(const Window *window, const Change *change, const Step *step)
{
    long last = index_of_change(window, change), at = (long)step->at;
    if (last < 0 || (change->after > change->before) != (step->after > step->before))
        return LONG_MAX;
    long previous = index_of_result(window, change->previous_result);
    long first = previous >= 0 && previous < last ? previous + 1 : last;
    long distance = at > last ? at - last : MAX(first - at, 0);
    bool has_its_point = index_of_result(window, change->place.result) >= 0;
    if (distance > (has_its_point ? SAME_PLACE : 0) || is_other_size(change, step, has_its_point && change->visible))
        return LONG_MAX;
    return has_its_point && came_back_between(window, change, last, at) ? LONG_MAX : distance;
}
