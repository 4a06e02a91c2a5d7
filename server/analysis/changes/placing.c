/* The search sees only values. This mends its place by the points beside the step, and by their commits. */
#include "analysis/changes/placing.h"
#include <math.h>

#define MOST_MISFIT 4.6 /* ln(100): a step moves to a commit's first run unless it fits 100 times worse there */
#define SAME_LEVEL_NOISES 3.0

/* The log of how many times worse a step fits the values if it is moved to `place`. */
static double misfit_at(const double *values, const Step *step, size_t place, double noise)
{
    double misfit = 0;
    for (size_t i = MIN(place, step->at); i < MAX(place, step->at); i++)
        if (!isnan(values[i]))
            misfit += (pow(values[i] - step->after, 2) - pow(values[i] - step->before, 2)) / (2 * noise * noise);
    return place < step->at ? misfit : -misfit;
}

/* The search takes an odd point beside a step for a spike, and needs STEPS_SHORTEST points at a new level, so it can be
 * a few points out. Moves the step over those that clearly lie at the other level. */
static void pass_strays(const double *values, Step *step, size_t from, size_t to, double noise)
{
    size_t found = step->at;
    while (step->at + 1 < to && step->at < found + STEPS_SHORTEST &&
           misfit_at(values, step, step->at + 1, noise) < -MOST_MISFIT)
        step->at++;
    if (step->at == found && found > from + 1 && misfit_at(values, step, found - 1, noise) < -MOST_MISFIT)
        step->at--;
}

/* Whether a commit's later runs, which end before `end`, show the level that the next commits have. If they were slow
 * by another amount, or only because their host was, they do not account for the step. */
static bool reruns_show_level(const Window *window, Statistic statistic, const Step *step, size_t end, double noise,
                              double smallest)
{
    double level = window_level(window, statistic, step->at, end);
    double host = window->split ? window->suite_shifts[end - 1] - window->suite_shifts[end] : NAN;
    level /= isnan(host) ? 1 : exp(host);
    return fabs(level - step->after) <= SAME_LEVEL_NOISES * noise || !levels_differ(level, step->after, 2 * smallest);
}

size_t step_place(Db *db, const SeriesAnalysis *analysis, const Window *window, Statistic statistic, Step step,
                  size_t from, size_t to)
{
    const double *values = window->values[statistic];
    double known[STEPS_WINDOW];
    double noise = window_noise(known, window_known(window, statistic, from, to, known));
    pass_strays(values, &step, from, to, noise);
    if (!window_repeats_commit(db, analysis->project->id, window, step.at))
        return step.at;

    /* Noise can put a commit's step among the runs of that commit or of the one before, where it would be taken for
     * something else having changed. It moves to where the commit changes, unless those runs clearly speak against it.
     */
    int64_t position = window->usable[step.at]->place.position;
    size_t first = step.at, end = step.at;
    while (first > from && window->usable[first - 1]->place.position == position)
        first--;
    while (end < to && window->usable[end]->place.position == position)
        end++;
    double earlier = first > from ? misfit_at(values, &step, first, noise) : INFINITY;
    double later = end < to ? misfit_at(values, &step, end, noise) : INFINITY;
    if (fmin(earlier, later) < MOST_MISFIT)
        return later < earlier ? end : first;
    return end == to || reruns_show_level(window, statistic, &step, end, noise, analysis_smallest(analysis)) ? step.at
                                                                                                             : end;
}
