/* Whether a stored change and a step that a window shows now are the same event. */
#pragma once
#include "analysis/changes/window.h"
#include "store/findings/changes.h"

#define SAME_PLACE 5 /* points by which a step may move and remain the same change */

/* Among the window's usable points; -1 if it is not one of them. */
long index_of_result(const Window *window, int64_t result);
/* Where a change stands among them, even if its own point has moved or gone; -1 outside the window. */
long index_of_change(const Window *window, const Change *change);

/* How many points lie between a step and where the change was last known to be; LONG_MAX if they are not the same. */
long change_distance(const Window *window, const Change *change, const Step *step);

/* Whether a figure is nearer to the level after a change than to the one before. False for NAN. */
static inline bool is_at_new_level(const Change *change, double value)
{
    return fabs(value - change->after) < fabs(value - change->before);
}

/* Whether the first point of a step shows all of it, so that later ones have added nothing plain. */
bool step_is_whole_at_once(const Window *window, Statistic statistic, const Step *step);
