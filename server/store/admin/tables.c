/* The list of tables that hold a project's rows. A new table with a project_id gets a line here. */
#include "store/admin/tables.h"

#define WHOLE(table) "DELETE FROM " table " WHERE project_id = ?1"
/* About `rows` rows; `key` is the column that follows project_id in the primary key. */
#define SOME(table, key, rows)                                                                                         \
    WHOLE(table)                                                                                                       \
    " AND " key " <= (SELECT max(" key ") FROM (SELECT " key " FROM " table " WHERE project_id = ?1 ORDER BY " key     \
    " LIMIT " #rows ") first_rows)"

/* These are small, or would keep background jobs running for the project. */
static const char *const at_once[] = {
    WHOLE("tokens"),
    WHOLE("sessions"),
    WHOLE("retention"),
    WHOLE("stale"),
    WHOLE("budgets"),
    WHOLE("benchmark_aliases"),
    WHOLE("benchmark_settings"),
    WHOLE("analysis_turns"),
    WHOLE("webhooks"),
    WHOLE("deliveries"),
    WHOLE("protected_branches"),
    WHOLE("imports"),
    WHOLE("held_lines"),
    WHOLE("roles"),
};

static const char *const by_steps[] = {
    SOME("chunks", "id", 200),
    SOME("points", "series_id", 10000),
    SOME("runs", "id", 5000),
    SOME("run_headers", "id", 1000),
    SOME("run_origins", "id", 5000),
    SOME("thinned_runs", "id", 10000),
    SOME("commits", "hash", 5000),
    SOME("series", "id", 5000),
    SOME("branches", "name", 5000),
    SOME("standings", "branch_id", 5000),
    SOME("changes", "id", 2000),
    SOME("suite_steps", "id", 5000),
    SOME("activity", "id", 2000),
    SOME("alerts", "id", 2000),
    SOME("deleted_origins", "origin", 5000),
    SOME("profiles", "id", 200),
    SOME("subjects", "hash", 5000),
    SOME("tags", "name", 5000),
};

void project_delete(Db *db, int64_t project)
{
    for (size_t i = 0; i < G_N_ELEMENTS(at_once); i++)
        db_exec(db, at_once[i], project);
    db_exec(db, "DELETE FROM projects WHERE id = ?1", project);
    db_exec(db, "INSERT INTO deleted_projects (id) VALUES (?1)", project);
}

static bool find_deleted(Db *db, void *project, GError **error)
{
    *(int64_t *)project = db_scalar(db, "SELECT min(id) FROM deleted_projects");
    return true;
}

static bool purge_step(Db *db, void *context, GError **error)
{
    int64_t project = *(int64_t *)context;
    for (size_t i = 0; i < G_N_ELEMENTS(by_steps); i++)
        if (db_change(db, by_steps[i], project))
            return true;
    db_exec(db, "DELETE FROM deleted_projects WHERE id = ?1", project);
    return true;
}

bool projects_purge(Store *store, bool (*stopping)(void), GError **error)
{
    for (int64_t project; !stopping();) {
        if (!store_read(store, find_deleted, &project, error))
            return false;
        if (!project)
            break;
        if (!store_write(store, purge_step, &project, error))
            return false;
    }
    return true;
}
