/* One series on one branch while it is analysed, and the steps of that work. All of them only read. */
#pragma once
#include "stats/shifts.h"
#include "store/findings/alerts.h"
#include "store/findings/benchmark_settings.h"
#include "store/findings/changes.h"
#include "store/findings/statuses.h"

/* What has changed in a history since it was last analysed. */
typedef struct {
    HistoryKey history;
    int64_t low, high; /* positions */
    int64_t first_run; /* the earliest run that arrived, or 0 */
    int64_t last_run, arrivals;
    bool rewritten; /* something other than an arrival happened */
} Work;

typedef struct {
    Work work;
    const Project *project;
    Series *series; /* NULL when it was deleted; another id than the history's when it was merged */
    char *branch;
    bool tracked;
    BenchmarkSetting setting;

    /* What is to be written. */
    GPtrArray *changes;
    SeriesStatus *status;           /* NULL when the history has no points */
    Alert *failure, *missed_budget; /* NULL unless new to this series */
} SeriesAnalysis;

static inline double analysis_smallest(const SeriesAnalysis *analysis)
{
    return smallest_change(analysis->setting.smallest_change);
}

static inline bool analysis_is_arrival(const SeriesAnalysis *analysis, const Point *point)
{
    return analysis->work.first_run && point->run >= analysis->work.first_run && point->run <= analysis->work.last_run;
}

/* Up to STEPS_WINDOW neighbouring points, and the figures of those that can be compared. */
typedef struct {
    Points *points;
    bool at_start, at_end; /* of the whole history */
    size_t n;
    Point *usable[STEPS_WINDOW];
    double values[STATISTIC_COUNT][STEPS_WINDOW];
    size_t last_kind_from; /* where the newest stretch of one sample kind starts */
    Steps last_kind_steps; /* its steps in p50, counted from there; set by window_reconcile */
} Window;

/* window.c. Loads the `limit` points before `end`. */
void window_load(Db *db, HistoryKey history, Place end, size_t limit, Window *window);
void window_clear(Window *window);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, window_clear)
/* Fills in what the run of one of the window's points says, and returns the point. */
const Point *window_detail(Db *db, int64_t project, const Window *window, Point *point);
/* The usable points from `from` that share its sample kind end before this index. */
size_t window_kind_end(const Window *window, size_t from);
/* Writes values, to the few digits that a small picture needs. NANs are left out. */
void picture_encode(JsonWriter *out, const char *key, const double *values, size_t n);

/* reconcile.c. Makes the series' changes agree with the steps in a window, leaving alone the `margin` points at
 * either edge that is not an end of the history. */
void window_reconcile(Db *db, SeriesAnalysis *analysis, Window *window, size_t margin);
/* Notes which regressions later changes have undone, and puts the latest change in the status. */
void review_changes(SeriesAnalysis *analysis);

/* status.c. Sets the status, and its alerts, from the newest window. `budgets` is from budgets_list. */
void describe_status(Db *db, SeriesAnalysis *analysis, const Window *window, const GPtrArray *budgets);

/* series_analysis.c. Does all of the above. */
SeriesAnalysis *series_analyse(Db *db, const Project *project, const Work *work, const GPtrArray *budgets);
/* Writes the findings. The project is locked. */
void series_analysis_save(Db *db, const SeriesAnalysis *analysis);
void series_analysis_free(SeriesAnalysis *analysis);
