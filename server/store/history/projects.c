/* Projects, their locks and their ids. */
#include "store/history/projects.h"
#include "store/db/driver.h"

#define COLUMNS                                                                                                        \
    "id, name, default_branch, tracked_branches, repository_url, public_read, revision, series_epoch, "                \
    "default_source, former_default_branch, public_subjects"
#define COLUMN_COUNT 11

/* Each project counts within a range of its own, so ids are unique with no lock between projects, and all stay below
 * 2^53 for JavaScript. */
#define IDS_A_PROJECT INT64_C(10000000000)
#define MOST_PROJECTS 900000
_Static_assert(LAST_PROJECT_ID / IDS_A_PROJECT == MOST_PROJECTS, "the last project's range ends there");

const char *const default_source_names[] = {"guessed", "named", "chosen", NULL};

void project_free(Project *project)
{
    if (!project)
        return;
    g_free(project->name);
    g_free(project->default_branch);
    g_free(project->former_default_branch);
    g_strfreev(project->tracked_branches);
    g_free(project->repository_url);
    g_free(project);
}

bool project_tracks(const Project *project, const char *branch)
{
    return branch_is_tracked(branch, project->default_branch, project->tracked_branches);
}

GStrv branch_patterns_split(const char *text)
{
    g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();
    g_auto(GStrv) parts = g_strsplit_set(text, ", \t\r\n", -1);
    for (GStrv part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(patterns, *part);
    return g_strv_builder_end(patterns);
}

static Project *project_next(Rows *rows)
{
    if (!rows_next(rows))
        return NULL;
    Project *project = g_new(Project, 1);
    *project = (Project){
        .id = rows_int(rows, 0),
        .name = g_strdup(rows_text(rows, 1)),
        .default_branch = g_strdup(rows_is_null(rows, 2) ? FIRST_DEFAULT_BRANCH : rows_text(rows, 2)),
        .default_source = CLAMP(rows_int(rows, 8), DEFAULT_GUESSED, DEFAULT_UNKNOWN),
        .former_default_branch = g_strdup(rows_text(rows, 9)),
        .tracked_branches = branch_patterns_split(rows_is_null(rows, 3) ? "" : rows_text(rows, 3)),
        .repository_url = g_strdup(rows_text(rows, 4)),
        .public_read = rows_int(rows, 5),
        .public_subjects = rows_int(rows, 10),
        .revision = rows_int(rows, 6),
        .series_epoch = rows_int(rows, 7),
    };
    return project;
}

Project *project_find(Db *db, const char *name)
{
    g_autoptr(Rows) rows = db_query(db, "SELECT " COLUMNS " FROM projects WHERE name = ?1", name);
    return project_next(rows);
}

Project *project_load(Db *db, int64_t id)
{
    g_autoptr(Rows) rows = db_query(db, "SELECT " COLUMNS " FROM projects WHERE id = ?1", id);
    return project_next(rows);
}

GPtrArray *projects_list(Db *db, int64_t after, int64_t limit)
{
    GPtrArray *projects = g_ptr_array_new_with_free_func((GDestroyNotify)project_free);
    g_autoptr(Rows) rows =
        db_query(db, "SELECT " COLUMNS " FROM projects WHERE id > ?1 ORDER BY id LIMIT ?2", after, limit);
    for (Project *project; (project = project_next(rows));)
        g_ptr_array_add(projects, project);
    return projects;
}

GArray *project_ids(Db *db)
{
    return rows_to_ids(db_query(db, "SELECT id FROM projects ORDER BY id"));
}

int64_t project_create(Db *db, const char *name)
{
    /* The update comes first, as the lock that keeps two servers from both finding the name free. */
    int64_t last = db_scalar(db, "UPDATE installation SET last_project = last_project RETURNING last_project");
    int64_t id = db_scalar(db, "SELECT id FROM projects WHERE name = ?1", name);
    if (id)
        return id;
    if (last >= MOST_PROJECTS)
        db_set_error(db, ERROR_CONFLICT, "project: the limit of %d projects is reached", MOST_PROJECTS);
    db_exec(db, "UPDATE installation SET last_project = ?1", last + 1);
    db_exec(db, "INSERT INTO projects (id, name, last_id) VALUES (?1, ?2, ?3)", last + 1, name, last * IDS_A_PROJECT);
    return last + 1;
}

static void store_counter(Db *db)
{
    struct Counter *counter = &db->counter;
    if (counter->last <= counter->stored)
        return;
    db_exec(db, "UPDATE projects SET last_id = ?2 WHERE id = ?1", counter->project, counter->last);
    counter->stored = counter->last;
}

/* While the lock is held nobody else can take an id, so they are counted in memory and stored once. */
static Project *lock(Db *db, int64_t id, int64_t revisions)
{
    if (db->counter.project != id)
        store_counter(db);
    g_autoptr(Rows) rows = db_query(
        db, "UPDATE projects SET revision = revision + ?2 WHERE id = ?1 RETURNING " COLUMNS ", last_id", id, revisions);
    Project *project = project_next(rows);
    if (!project)
        db_set_error(db, ERROR_NOT_FOUND, "project: there is no such project");
    else if (db->counter.project != id)
        db->counter = (struct Counter){id, rows_int(rows, COLUMN_COUNT), rows_int(rows, COLUMN_COUNT)};
    return project;
}

Project *project_lock(Db *db, int64_t id)
{
    return lock(db, id, 1);
}

Project *project_lock_quietly(Db *db, int64_t id)
{
    return lock(db, id, 0);
}

int64_t project_take_ids(Db *db, int64_t project, int64_t count)
{
    if (db->counter.project != project)
        project_free(project_lock_quietly(db, project));
    db->before_commit = store_counter;
    db->counter.last += count;
    return db->counter.last - count + 1;
}

void server_lock(Db *db)
{
    db_exec(db, "UPDATE installation SET last_id = last_id");
}

int64_t project_or_server_take_id(Db *db, int64_t project)
{
    return project ? project_take_ids(db, project, 1)
                   : db_scalar(db, "UPDATE installation SET last_id = last_id + 1 RETURNING last_id");
}

bool project_owns_id(int64_t project, int64_t id)
{
    return id > (project - 1) * IDS_A_PROJECT && id <= project * IDS_A_PROJECT;
}

void project_forget_series(Db *db, int64_t project)
{
    db_exec(db, "UPDATE projects SET series_epoch = series_epoch + 1 WHERE id = ?1", project);
}
