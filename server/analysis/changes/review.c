/* A regression is fixed when its level comes back, whatever anybody has said. */
#include "analysis/changes/review.h"
#include "analysis/changes/matching.h"

#define UNDONE_SHARE 0.25 /* of a regression, that may remain when it counts as fixed */

void review_claimed_fixes(SeriesAnalysis *analysis, const Window *newest)
{
    if (newest->n < newest->last_kind_from + STEPS_SHORTEST)
        return;
    size_t from = newest->n - STEPS_SHORTEST;
    int64_t first_arrival = INT64_MAX;
    for (size_t i = from; i < newest->n; i++)
        first_arrival = MIN(first_arrival, newest->usable[i]->place.result);
    for (guint i = 0; i < analysis->changes->len; i++) {
        Change *change = analysis->changes->pdata[i];
        change->to_reopen = change->visible && change->marked_fixed && first_arrival > change->marked_fixed &&
                            is_regression(analysis->series, change->before, change->after) &&
                            is_at_new_level(change, window_level(newest, change->statistic, from, newest->n));
    }
}

static bool undoes(const Series *series, const Change *later, const Change *regression)
{
    double tolerated = regression->before + UNDONE_SHARE * (regression->after - regression->before);
    return later->visible && later->statistic == regression->statistic &&
           !is_regression(series, later->before, later->after) && !is_regression(series, tolerated, later->after);
}

void review_changes(SeriesAnalysis *analysis)
{
    GPtrArray *changes = analysis->changes;
    g_ptr_array_sort(changes, changes_by_place);
    for (guint i = 0; i < changes->len; i++) {
        Change *change = changes->pdata[i];
        if (!change->visible)
            continue;
        bool came_back = false;
        if (is_regression(analysis->series, change->before, change->after))
            for (guint later = i + 1; later < changes->len && !came_back; later++)
                came_back = undoes(analysis->series, changes->pdata[later], change);
        change->to_reopen &= !came_back; /* it was fixed, and the newest results are another regression */
        change->altered |= change->came_back != came_back || change->to_reopen;
        change->came_back = came_back;
        if (analysis->status && change_is_listed(change) && g_strcmp0(change->state, "dismissed") != 0) {
            analysis->status->step_before = change->before;
            analysis->status->step_after = change->after;
            analysis->status->step_statistic = change->statistic;
        }
    }
}
