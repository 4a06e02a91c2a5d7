/* Stored changes and their triage. The column `told` holds `announced`. */
#pragma once
#include "core/stats/statistic.h"
#include "store/history/points.h"
#include "store/history/series.h"

/* Strings are owned. schema/004_changes.sql and 008_confirmation_and_fixes.sql describe the fields. */
typedef struct {
    int64_t id, group; /* 0 until stored */
    int64_t branch;
    Statistic statistic;
    Place place;
    int64_t previous_result;
    char *commit, *previous_commit;
    int64_t near_low, near_high;
    double before, after;
    int64_t unmeasured;
    char *differences, *picture;
    bool visible, confirmed, announced, came_back;

    bool triaged; /* somebody set a state, a note or a link */
    char *state;  /* as it is shown */
    char *note, *link;
    int64_t marked_fixed;
    Series *series; /* set by change_load and changes_list */

    bool altered, to_announce, to_reopen; /* by analysis, since it was loaded */
} Change;

void change_free(Change *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_free)

/* For g_ptr_array_sort: oldest first. */
int changes_by_place(const void *one, const void *other);

static inline bool is_regression(const Series *series, double before, double after)
{
    return (after > before) == (series->better == BETTER_LOWER);
}

/* A step between two runs of one commit is not that commit's doing: something else changed. It is marked on the chart,
 * and listed only if somebody has triaged it. */
static inline bool change_is_listed(const Change *change)
{
    return change->visible &&
           (change->triaged || !change->commit || g_strcmp0(change->commit, change->previous_commit) != 0);
}

/* NULL when there is none, or it has been withdrawn. */
Change *change_load(Db *db, int64_t project, int64_t id);

/* Zero and NULL fields do not filter, but for the branch. */
typedef struct {
    int64_t branch, series;
    const char *state, *benchmark;
    bool unmuted;
    int64_t before_position, before_id; /* with an id: the list goes on after that change */
    int64_t limit;
} ChangeFilter;

/* Listed Changes of series that are not archived, newest first. Without `series`, a group is given as its earliest. */
GPtrArray *changes_list(Db *db, int64_t project, const ChangeFilter *filter);
/* The CPU models that saw a change. */
GStrv change_hardware(Db *db, int64_t project, const Change *change);
/* Sets the note and link of a change's whole group, and the state unless it is NULL. */
void change_triage(Db *db, int64_t project, int64_t group, const char *state, const char *note, const char *link);

/* All Changes of a history, hidden ones too, the triaged first. */
GPtrArray *changes_of_history(Db *db, HistoryKey history);
/* Writes what analysis knows of a change, and leaves its triage alone. A new one gets its id here, and joins the group
 * of the same change on another CPU model, with that group's triage. Returns the change as stored: id, group and
 * `triaged` only.
 */
Change change_save(Db *db, HistoryKey history, const Series *series, const Change *change);
/* Removes a history's changes. If its series was merged into `heir`, they move there instead. */
void changes_hand_over(Db *db, HistoryKey history, int64_t heir);
