/* A bounded stretch of one history, as the statistics want it. */
#pragma once
#include "stats/shifts.h"
#include "store/history/points.h"

/* Up to STEPS_WINDOW neighbouring points, and the figures of those that can be compared. */
typedef struct {
    Points *points;
    bool at_start, at_end; /* of the whole history */
    size_t n;
    Point *usable[STEPS_WINDOW];
    double values[STATISTIC_COUNT][STEPS_WINDOW];
    size_t last_kind_from; /* where the newest stretch of one sample kind starts */
    Steps last_kind_steps; /* its steps in p50, counted from there; set by window_reconcile */

    /* Set by window_add_suite. */
    SuiteSplit *split;                 /* NULL where the series has no suite */
    double suite_shifts[STEPS_WINDOW]; /* of each usable point's run, or NAN */
} Window;

/* The `end` of a window whose newest point is at `place`. */
static inline Place place_just_after(Place place)
{
    return (Place){place.position, place.time, place.result + 1};
}

/* Loads the `limit` points before `end`. */
void window_load(Db *db, HistoryKey history, Place end, size_t limit, Window *window);
void window_clear(Window *window);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, window_clear)
/* Fills in what the run of one of the window's points says, and returns the point. */
const Point *window_detail(Db *db, int64_t project, const Window *window, Point *point);
/* The usable points from `from` that share its sample kind end before this index. */
size_t window_kind_end(const Window *window, size_t from);
/* Whether the points of the kind that starts at `from` have medians. Given percentiles may be of the tail alone. */
bool window_has_medians(const Window *window, size_t from);
/* Whether two levels differ by no more than a tick of the clock that timed the usable points around `at`. */
bool window_within_one_tick(const Window *window, const char *unit, size_t at, double before, double after);
/* Whether the point at `at` and the one before it measured the same commit. */
bool window_repeats_commit(Db *db, int64_t project, const Window *window, size_t at);
/* One statistic of the points [from, to), with their suite's shifts. */
SuiteHistory window_in_suite(const Window *window, Statistic statistic, size_t from, size_t to);
/* The steps among the points [from, to), with places counted from `from`. */
void window_find_steps(const Window *window, const char *unit, size_t from, size_t to, double smallest, double caution,
                       Steps found[STATISTIC_COUNT]);
/* Copies a statistic of those points in [from, to) that have it, and gives their number. */
size_t window_known(const Window *window, Statistic statistic, size_t from, size_t to, double known[STEPS_WINDOW]);
/* The median of those; NAN if there are none. */
double window_level(const Window *window, Statistic statistic, size_t from, size_t to);
/* Writes values, to the few digits that a small picture needs. NANs are left out. */
void picture_encode(JsonWriter *out, const char *key, const double *values, size_t n);
