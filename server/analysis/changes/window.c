/* Loads windows of history, leaving out the points that cannot be compared. */
#include "analysis/changes/window.h"
#include <math.h>

#define PICTURE_DIGITS 5

static bool is_usable(const Point *point)
{
    bool has_figure = false;
    for (Statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        has_figure |= isfinite(judged_statistic(&point->digest.summary, statistic).value);
    return has_figure && !point->digest.failed && !point->digest.overridden;
}

static bool are_of_one_kind(const Summary *a, const Summary *b)
{
    return summaries_are_alike(a, b) && isnan(a->p50.value) == isnan(b->p50.value);
}

static void add_usable(Window *window, Point *point)
{
    const Summary *summary = &point->digest.summary;
    size_t at = window->n++;
    if (at > 0 && !are_of_one_kind(&window->usable[at - 1]->digest.summary, summary))
        window->last_kind_from = at;
    window->usable[at] = point;
    for (Statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        window->values[statistic][at] = undisturbed_statistic(summary, statistic).value;
}

void window_load(Db *db, HistoryKey history, Place end, size_t limit, Window *window)
{
    window->points = points_before(db, history, end, limit);
    window->at_start = window->points->count < limit;
    window->at_end = end.position == INT64_MAX;
    window->split = NULL;
    window->n = window->last_kind_from = window->last_kind_steps.count = 0;
    for (size_t i = 0; i < window->points->count; i++) {
        Point *point = &window->points->items[i];
        if (is_usable(point))
            add_usable(window, point);
    }
}

void window_clear(Window *window)
{
    g_clear_pointer(&window->points, points_free);
}

const Point *window_detail(Db *db, int64_t project, const Window *window, Point *point)
{
    Points one = {.items = point, .count = 1, .texts = window->points->texts};
    points_add_runs(db, project, &one);
    window->points->texts = one.texts;
    return point;
}

size_t window_kind_end(const Window *window, size_t from)
{
    size_t end = MIN(from + 1, window->n);
    while (end < window->n &&
           are_of_one_kind(&window->usable[end - 1]->digest.summary, &window->usable[end]->digest.summary))
        end++;
    return end;
}

bool window_has_medians(const Window *window, size_t from)
{
    return from < window->n && !isnan(window->values[STATISTIC_P50][from]);
}

bool window_within_one_tick(const Window *window, const char *unit, size_t at, double before, double after)
{
    Tick tick = {0};
    for (size_t i = at - MIN(at, PAST_FEWEST); i < MIN(at + PAST_FEWEST, window->n); i++)
        tick = tick_of_both(tick, window->usable[i]->digest.summary.tick);
    return within_one_tick(before, after, tick_size(tick, is_time(unit)));
}

bool window_repeats_commit(Db *db, int64_t project, const Window *window, size_t at)
{
    return at > 0 && window->usable[at]->place.position == window->usable[at - 1]->place.position &&
           window_detail(db, project, window, window->usable[at])->commit;
}

SuiteHistory window_in_suite(const Window *window, Statistic statistic, size_t from, size_t to)
{
    return (SuiteHistory){window->values[statistic] + from, window->split ? window->suite_shifts + from : NULL,
                          to - from, window->split};
}

/* For a step at `at` whose levels span [from, to). With the host taken out, its levels need not be readings of the
 * clock, so those as measured count too. */
static bool rests_on_one_tick(const Window *window, const char *unit, Statistic statistic, const Step *step,
                              size_t from, size_t at, size_t to)
{
    return window_within_one_tick(window, unit, at, step->before, step->after) ||
           (window->split && window_within_one_tick(window, unit, at, window_level(window, statistic, from, at),
                                                    window_level(window, statistic, at, to)));
}

void window_find_steps(const Window *window, const char *unit, size_t from, size_t to, double smallest, double caution,
                       Steps found[STATISTIC_COUNT])
{
    SuiteHistory medians = window_in_suite(window, STATISTIC_P50, from, to);
    Percentiles history = {.n = medians.n, .suite_shifts = medians.shifts, .split = medians.split};
    for (int statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        history.values[statistic] = window->values[statistic] + from;
    shifts_find(&history, smallest, caution, found);
    for (Statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        Steps *steps = &found[statistic];
        size_t kept = 0;
        for (size_t i = 0, start = from; i < steps->count; i++) {
            size_t at = from + steps->steps[i].at, end = i + 1 < steps->count ? from + steps->steps[i + 1].at : to;
            if (!rests_on_one_tick(window, unit, statistic, &steps->steps[i], start, at, end))
                steps->steps[kept++] = steps->steps[i];
            start = at;
        }
        steps->count = kept;
    }
}

size_t window_known(const Window *window, Statistic statistic, size_t from, size_t to, double known[STEPS_WINDOW])
{
    size_t count = 0;
    for (size_t i = from; i < MIN(to, window->n); i++)
        if (!isnan(window->values[statistic][i]))
            known[count++] = window->values[statistic][i];
    return count;
}

double window_level(const Window *window, Statistic statistic, size_t from, size_t to)
{
    double known[STEPS_WINDOW];
    size_t count = window_known(window, statistic, from, to, known);
    return count ? median_of(known, count) : NAN;
}

static double round_to_picture(double value)
{
    double decimals = PICTURE_DIGITS - ceil(log10(fabs(value)));
    if (fabs(decimals) > 20)
        return value;
    double scale = pow(10, fabs(decimals));
    return decimals > 0 ? round(value * scale) / scale : round(value / scale) * scale;
}

void picture_encode(JsonWriter *out, const char *key, const double *values, size_t n)
{
    json_begin_array(out, key);
    for (size_t i = 0; i < n; i++)
        if (!isnan(values[i]))
            json_number(out, NULL, round_to_picture(values[i]));
    json_end_array(out);
}
