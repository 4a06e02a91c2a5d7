/* Dates in the future. */
#include "store/intake/dates.h"
#include "core/json/fields.h"
#include "store/history/commits.h"
#include "store/history/runs.h"

#define CLOCK_SLACK_MS INT64_C(600000)

static int64_t latest_time(void)
{
    return time_now() + CLOCK_SLACK_MS;
}

int64_t time_believed(int64_t time)
{
    return time > latest_time() ? time_now() : time;
}

int64_t position_wanted(Db *db, const RunPlace *place, const Run *run, bool follows_commit)
{
    int64_t time = follows_commit && run->git.time ? run->git.time : run->time ? run->time : place->time;
    if (time <= latest_time())
        return POSITION_OF_TIME(time);
    int64_t newest =
        db_scalar(db,
                  "SELECT position FROM runs WHERE project_id = ?1 AND branch_id = ?2 AND position <= ?3 "
                  "AND id + 0 < ?4 ORDER BY position DESC LIMIT 1",
                  place->project, place->branch, POSITION_OF_TIME(latest_time()), place->id ? place->id : INT64_MAX);
    return newest ? newest + POSITION_OF_TIME(1) : POSITION_OF_TIME(place->time);
}

static void place_afresh(Db *db, const RunRow *row)
{
    g_autoptr(Run) run = run_row_header(db, row);
    if (!run)
        return;
    RunPlace to = row->place;
    bool follows_commit = row->commit && !g_str_equal(row->branch, LOCAL_BRANCH);
    to.time = time_believed(to.time);
    to.position = position_wanted(db, &to, run, follows_commit);
    if (follows_commit)
        to.position = commit_place(db, to.project, &run->git, to.position, false).position;
    run_move(db, row, to);
}

void dates_review(Db *db, int64_t project)
{
    int64_t latest = latest_time();
    /* An earlier export knows a run by an origin that holds its time. */
    db_exec(db,
            "INSERT INTO run_origins (project_id, id, origin) SELECT r.project_id, r.id, " HOME_ORIGIN
            " FROM installation i CROSS JOIN runs r WHERE r.project_id = ?1 AND r.time > ?2 ON CONFLICT DO NOTHING",
            project, latest);
    db_exec(db, "UPDATE commits SET position = NULL WHERE project_id = ?1 AND position > ?2", project,
            POSITION_OF_TIME(latest));
    g_autoptr(GArray) ids = rows_to_ids(
        db_query(db, "SELECT id FROM runs WHERE project_id = ?1 AND (time > ?2 OR position > ?3) ORDER BY id", project,
                 latest, POSITION_OF_TIME(latest)));
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(RunRow) row = run_row_load(db, project, IDS(ids)[i]);
        if (row)
            place_afresh(db, row);
    }
    db_exec(db,
            "UPDATE branches SET last_run = (SELECT max(r.time) FROM runs r WHERE r.project_id = ?1 "
            "AND r.branch_id = branches.id) WHERE project_id = ?1 AND last_run > ?2",
            project, latest);
}
