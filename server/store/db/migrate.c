/* Applies the numbered files of schema/ that a database lacks, all of them or none. */
#include "base/embedded.h"
#include "store/db/driver.h"
#include <stdlib.h>

#define PREFIX "schema/"

/* The number of a migration, and 0 for any other embedded file. */
static int migration_number(const EmbeddedFile *file)
{
    bool is_migration = g_str_has_prefix(file->path, PREFIX) && g_str_has_suffix(file->path, ".sql");
    return is_migration ? (int)strtol(file->path + strlen(PREFIX), NULL, 10) : 0;
}

static void apply(Db *db, const EmbeddedFile *file)
{
    g_autoptr(GString) sql = g_string_new(file->data);
    if (db->driver->clustered)
        g_string_replace(sql, "/* clustered */", db->driver->clustered, 0);
    db->driver->script(db, sql->str);
    db_exec(db, "INSERT INTO migrations VALUES (?1)", migration_number(file));
    g_prefix_error(&db->error, "%s failed, and nothing was changed: ", file->path);
}

/* Rolls back, and hands over the error if there is one. */
static bool abandon(Db *db, GError **error)
{
    bool ok = db_ok(db);
    if (!ok)
        g_propagate_error(error, g_steal_pointer(&db->error));
    db->driver->rollback(db);
    return ok;
}

bool migrate_check_exists(Db *db, GError **error)
{
    if (!db->driver->begin_migration(db))
        db_set_error(db, ERROR_NOT_FOUND, "it is empty");
    return abandon(db, error);
}

bool migrate(Db *db, void (*then)(Db *db, void *context), void *context, GError **error)
{
    if (!db->driver->begin_migration(db) && db_ok(db))
        db->driver->script(db, "CREATE TABLE migrations (number BIGINT NOT NULL PRIMARY KEY)");

    int known = 0, applied = (int)db_scalar(db, "SELECT max(number) FROM migrations");
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        known = MAX(known, migration_number(file));
    if (applied > known)
        db_set_error(db, ERROR_INTERNAL, "a newer Tailmark wrote it (schema %d; this server knows %d)", applied, known);
    for (const EmbeddedFile *file = embedded_files; file->path && db_ok(db); file++)
        if (migration_number(file) > applied)
            apply(db, file);
    if (applied < known && db_ok(db))
        db->driver->script(db, db->driver->after_migration);
    if (then && db_ok(db))
        then(db, context);

    if (db_ok(db))
        db->driver->commit(db);
    if (db->driver->accept && db_ok(db))
        db->driver->accept(db);
    return db_ok(db) || abandon(db, error);
}
