/* Roles. */
#include "store/access/roles.h"
#include "store/history/projects.h"

#define HOLDER_ID(kind) "CAST(CASE WHEN r.kind = " kind " THEN r.holder END AS BIGINT)"

void role_free(Role *role)
{
    g_free(role->name);
    g_free(role->email);
    g_free(role);
}

GPtrArray *roles_list(Db *db, int64_t project, int64_t after, int64_t limit)
{
    static const char query[] =
        "SELECT r.id, r.kind, coalesce(p.id, t.id), coalesce(p.name, t.name, r.holder), p.email, r.level FROM roles r "
        "LEFT JOIN people p ON p.id = " HOLDER_ID("0") " LEFT JOIN tokens t ON t.id = " HOLDER_ID(
            "2") " "
                 "WHERE r.project_id = ?1 AND r.id > ?2 ORDER BY r.id LIMIT ?3";
    GPtrArray *roles = g_ptr_array_new_with_free_func((GDestroyNotify)role_free);
    g_autoptr(Rows) rows = db_query(db, query, project, after, limit);
    while (rows_next(rows)) {
        Role role = {.id = rows_int(rows, 0),
                     .kind = (HolderKind)rows_int(rows, 1),
                     .holder = rows_int(rows, 2),
                     .name = g_strdup(rows_text(rows, 3)),
                     .email = g_strdup(rows_text(rows, 4)),
                     .level = (Access)rows_int(rows, 5)};
        g_ptr_array_add(roles, g_memdup2(&role, sizeof role));
    }
    return roles;
}

Role *role_load(Db *db, int64_t project, int64_t id)
{
    g_autoptr(GPtrArray) next = roles_list(db, project, id - 1, 1);
    return next->len && ((const Role *)next->pdata[0])->id == id ? g_ptr_array_steal_index(next, 0) : NULL;
}

static char *id_text(int64_t id)
{
    return g_strdup_printf("%" G_GINT64_FORMAT, id);
}

static char *holder_text(const Role *role)
{
    return role->kind == HOLDER_GROUP ? g_strdup(role->name) : id_text(role->holder);
}

int64_t role_find(Db *db, int64_t project, const Role *like)
{
    g_autofree char *holder = holder_text(like);
    return db_scalar(db, "SELECT id FROM roles WHERE kind = ?1 AND holder = ?2 AND project_id = ?3", (int)like->kind,
                     holder, project);
}

int64_t role_give(Db *db, int64_t project, const Role *role)
{
    g_autofree char *holder = holder_text(role);
    int64_t fresh = project_or_server_take_id(db, 0);
    return db_scalar(db,
                     "INSERT INTO roles (project_id, id, kind, holder, level) VALUES (?1, ?2, ?3, ?4, ?5) "
                     "ON CONFLICT (kind, holder, project_id) DO UPDATE SET level = ?5 RETURNING id",
                     project, fresh, (int)role->kind, holder, (int)role->level);
}

void role_take(Db *db, int64_t project, int64_t id)
{
    db_exec(db, "DELETE FROM roles WHERE project_id = ?1 AND id = ?2", project, id);
}

void roles_remove_holder(Db *db, HolderKind kind, int64_t holder)
{
    g_autofree char *text = id_text(holder);
    db_exec(db, "DELETE FROM roles WHERE kind = ?1 AND holder = ?2", (int)kind, text);
}

GArray *rights_load(Db *db, HolderKind kind, int64_t holder, const char *groups)
{
    GArray *rights = g_array_new(false, false, sizeof(Right));
    g_autofree char *text = id_text(holder);
    g_autoptr(Rows) rows = db_query(db,
                                    "SELECT project_id, level FROM roles WHERE kind = ?1 AND holder = ?2 UNION ALL "
                                    "SELECT project_id, level FROM roles WHERE kind = ?3 AND holder IN "
                                    "(SELECT value FROM json_each(?4)) ORDER BY 1",
                                    (int)kind, text, (int)HOLDER_GROUP, groups);
    while (rows_next(rows)) {
        Right right = {rows_int(rows, 0), (Access)rows_int(rows, 1)};
        g_array_append_val(rights, right);
    }
    return rights;
}
