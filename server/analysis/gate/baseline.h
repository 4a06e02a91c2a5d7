/* Chooses the stretch of history that a run is judged by. */
#pragma once
#include "core/report/report.h"
#include "store/history/runs.h"

/* One branch's points up to and including a position. A branch of 0 has none. */
typedef struct {
    int64_t branch, position;
} Span;

typedef struct {
    int64_t project;
    Span span;
    Span trunk;       /* the default branch before `span` left it: lends its past to a young branch */
    GArray *left_out; /* int64_t: runs that are no baseline, since they measured what is judged, or another line */
    Span replaced;    /* ancestors that a force push has taken off the branch: they come after `span` */
    char *branch;
    char *reason; /* a sentence for people */
} Baseline;

void baseline_clear(Baseline *baseline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Baseline, baseline_clear)

/* The target branch at the run's nearest measured ancestor, else up to the time of the run's commit. */
Baseline baseline_choose(Db *db, const Project *project, const Run *run);

/* Up to PAST_MOST of a series' points (Point), oldest first, that `reading` can be held against: none that failed, was
 * overridden or holds another kind of sample. */
GArray *baseline_points(Db *db, const Baseline *baseline, int64_t series, const Reading *reading);
