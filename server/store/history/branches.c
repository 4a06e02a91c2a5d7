/* The histories of a project. */
#include "store/history/branches.h"
#include "store/history/projects.h"

int64_t branch_find(Db *db, int64_t project, const char *name)
{
    return db_scalar(db, "SELECT id FROM branches WHERE project_id = ?1 AND name = ?2", project, name);
}

char *branch_name(Db *db, int64_t project, int64_t id)
{
    g_autoptr(Rows) rows = db_query(db, "SELECT name FROM branches WHERE project_id = ?1 AND id = ?2", project, id);
    return rows_next(rows) ? g_strdup(rows_text(rows, 0)) : NULL;
}

int64_t branch_touch(Db *db, int64_t project, const char *name, int64_t time)
{
    int64_t id = branch_find(db, project, name);
    if (id) {
        db_exec(db, "UPDATE branches SET last_run = ?3 WHERE project_id = ?1 AND name = ?2 AND last_run < ?3", project,
                name, time);
        return id;
    }
    id = project_take_ids(db, project, 1);
    db_exec(db, "INSERT INTO branches (project_id, name, id, last_run) VALUES (?1, ?2, ?3, ?4)", project, name, id,
            time);
    return id;
}

static void branch_free(void *branch)
{
    g_free(((Branch *)branch)->name);
    g_free(branch);
}

GPtrArray *branches_list(Db *db, int64_t project, const char *search, int64_t offset, int64_t limit)
{
    GPtrArray *branches = g_ptr_array_new_with_free_func(branch_free);
    g_autofree char *pattern = db_contains(search);
    g_autoptr(Rows) rows = db_query(db,
                                    "SELECT id, name, last_run FROM branches WHERE project_id = ?1 "
                                    "AND lower(name) LIKE lower(?2) ESCAPE '!' "
                                    "ORDER BY last_run DESC, id DESC LIMIT ?3 OFFSET ?4",
                                    project, pattern, limit, offset);
    while (rows_next(rows)) {
        Branch branch = {rows_int(rows, 0), g_strdup(rows_text(rows, 1)), rows_int(rows, 2)};
        g_ptr_array_add(branches, g_memdup2(&branch, sizeof branch));
    }
    return branches;
}
