/* An import under way. */
#include "store/admin/imports.h"
#include "store/history/projects.h"

void import_state_clear(ImportState *state)
{
    g_free(state->default_branch);
    g_strfreev(state->tracked_branches);
    *state = (ImportState){0};
}

static void forget(Db *db, int64_t project)
{
    db_exec(db, "DELETE FROM imports WHERE project_id = ?1", project);
    db_exec(db, "DELETE FROM held_lines WHERE project_id = ?1", project);
}

static bool load(Db *db, int64_t project, ImportState *state)
{
    import_state_clear(state);
    g_autoptr(Rows) rows =
        db_query(db, "SELECT id, kind, default_branch, tracked_branches FROM imports WHERE project_id = ?1", project);
    if (rows_next(rows))
        *state = (ImportState){project, rows_int(rows, 0), (ImportKind)rows_int(rows, 1), g_strdup(rows_text(rows, 2)),
                               branch_patterns_split(rows_text(rows, 3))};
    return state->id;
}

void import_begin(Db *db, int64_t project, const char *default_branch, char **tracked_branches, ImportState *state)
{
    /* The last run takes its series with it, which raises the epoch. */
    bool had_runs = db_scalar(db, "SELECT 1 FROM runs WHERE project_id = ?1 LIMIT 1", project) ||
                    db_scalar(db, "SELECT series_epoch FROM projects WHERE id = ?1", project);
    g_autofree char *tracked = tracked_branches ? g_strjoinv("\n", tracked_branches) : g_strdup("");
    import_state_clear(state);
    *state = (ImportState){project, project_take_ids(db, project, 1), had_runs ? IMPORT_OTHER : IMPORT_FIRST,
                           g_strdup(default_branch), branch_patterns_split(tracked)};
    forget(db, project);
    db_exec(db,
            "INSERT INTO imports (project_id, id, kind, default_branch, tracked_branches) VALUES (?1, ?2, ?3, ?4, ?5)",
            project, state->id, (int)state->kind, default_branch, tracked);
}

void import_resume(Db *db, int64_t project, ImportState *state)
{
    if (!load(db, project, state))
        import_begin(db, project, FIRST_DEFAULT_BRANCH, NULL, state);
}

void import_end(Db *db, ImportState *state)
{
    db_exec(db, "UPDATE run_origins SET import_id = NULL WHERE project_id = ?1 AND import_id = ?2", state->project,
            state->id);
    forget(db, state->project);
    import_state_clear(state);
}

/* Whether the run was first stored in this project, or came with an import that has ended. */
static bool had_before(Db *db, int64_t project, const char *origin)
{
    const char *dash = strchr(origin, '-');
    g_autofree char *installation = dash ? g_strndup(origin, (size_t)(dash - origin)) : NULL;
    if (dash && project_owns_id(project, g_ascii_strtoll(dash + 1, NULL, 10)) &&
        db_scalar(db, "SELECT 1 FROM installation WHERE name = ?1", installation))
        return true;
    return db_scalar(db,
                     "SELECT 1 FROM run_origins WHERE project_id = ?1 AND origin = ?2 AND import_id IS NULL "
                     "UNION ALL SELECT 1 FROM deleted_origins WHERE project_id = ?1 AND origin = ?2",
                     project, origin);
}

void import_forget_run(Db *db, int64_t project, int64_t run)
{
    db_exec(db,
            "INSERT INTO deleted_origins (project_id, origin) SELECT project_id, origin FROM run_origins "
            "WHERE project_id = ?1 AND id = ?2 AND import_id IS NULL ON CONFLICT DO NOTHING",
            project, run);
    db_exec(db, "DELETE FROM run_origins WHERE project_id = ?1 AND id = ?2", project, run);
}

void import_note_run(Db *db, ImportState *state, const char *origin, bool was_added)
{
    db_exec(db,
            "UPDATE run_origins SET import_id = ?3 WHERE project_id = ?1 AND origin = ?2 "
            "AND (?4 = 1 OR import_id IS NOT NULL)",
            state->project, origin, state->id, was_added);
    if (state->kind != IMPORT_OTHER || !had_before(db, state->project, origin))
        return;
    state->kind = IMPORT_AGAIN;
    db_exec(db, "UPDATE imports SET kind = ?2 WHERE project_id = ?1", state->project, (int)state->kind);
}

#define BROUGHT "SELECT 1 FROM run_origins o WHERE o.project_id = ?1 AND o.import_id = ?2"

bool import_brought_any(Db *db, const ImportState *state)
{
    return db_scalar(db, BROUGHT " LIMIT 1", state->project, state->id);
}

bool import_brought_result(Db *db, const ImportState *state, int64_t result)
{
    return db_scalar(db, BROUGHT " AND o.id = (SELECT max(r.id) FROM runs r WHERE r.project_id = ?1 AND r.id < ?3)",
                     state->project, state->id, result);
}

bool import_brought_series(Db *db, const ImportState *state, int64_t series)
{
    return !db_scalar(db,
                      "SELECT 1 FROM all_points p WHERE p.project_id = ?1 AND p.series_id = ?3 "
                      "AND NOT EXISTS (" BROUGHT " AND o.id = p.run_id) LIMIT 1",
                      state->project, state->id, series);
}

void import_hold_line(Db *db, const ImportState *state, const char *line)
{
    db_exec(db, "INSERT INTO held_lines (project_id, id, line) VALUES (?1, ?2, ?3)", state->project,
            project_take_ids(db, state->project, 1), line);
}

GStrv import_held_lines(Db *db, const ImportState *state)
{
    return rows_to_strings(
        db_query(db, "SELECT line FROM held_lines WHERE project_id = ?1 ORDER BY id", state->project));
}
