/* How each series stands on each branch: what the overview shows, kept up to date by analysis. */
#pragma once
#include "store/history/points.h"
#include "store/history/series.h"

static inline bool place_precedes(Place one, Place other)
{
    if (one.position != other.position)
        return one.position < other.position;
    return one.time != other.time ? one.time < other.time : one.result < other.result;
}

/* Strings are owned. Figures that are not known are NAN. schema/004_changes.sql describes the fields. */
typedef struct {
    Place place;
    Digest digest;
    char *spark;
    double noise, step_before, step_after, creep_ratio;
    char *creep_commit;
    int64_t creep_points;
    char *error, *missed_budget;
    bool budget_told, imported;
    int64_t patience, due;

    /* Set by standings_list. */
    Series *series;
    bool muted;
} Standing;

void standing_free(Standing *standing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Standing, standing_free)

/* NULL when there is none. */
Standing *standing_load(Db *db, Track track);
/* With NULL, removes it. */
void standing_save(Db *db, Track track, const Standing *standing);
/* The Standings of a branch's live series that are not archived, in the order of the series' ids. */
GPtrArray *standings_list(Db *db, int64_t project, int64_t branch);

/* Whether the newest result of a series' family, on any CPU model of its testbed, is a failure that has been told; and
 * whether it is under a missed budget that has been told. */
bool family_failure_is_told(Db *db, Track track, const Series *series);
bool family_budget_is_told(Db *db, Track track, const Series *series);

/* Has analysis look again at the newest result of each benchmark that matches a name or glob. Call it when a budget
 * comes or goes. The project is locked. */
void standings_queue(Db *db, int64_t project, const char *pattern);

/* The newest `limit` measured commits of a branch, newest first, as Places with the time of their last run. */
GArray *branch_newest_places(Db *db, int64_t project, int64_t branch, int64_t limit);

/* The id of the newest entry in the stale queue, or 0. */
int64_t analysis_newest_entry(Db *db, int64_t project);

/* Findings are computed in one transaction and written in another. Taking the turn fails if any were written between.
 */
int64_t analysis_turn(Db *db, int64_t project);
bool analysis_turn_take(Db *db, int64_t project, int64_t turn);
