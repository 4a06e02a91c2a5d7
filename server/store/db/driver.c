/* What the drivers share. */
#include "store/db/driver.h"

void db_set_error(Db *db, ErrorCode code, const char *format, ...)
{
    if (db->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    db->error = g_error_new_valist(TAILMARK_ERROR, (int)code, format, arguments);
    va_end(arguments);
}

bool db_ok(const Db *db)
{
    return !db->error;
}

void db_forget(Db *db)
{
    g_clear_pointer(&db->series_cache, g_hash_table_unref);
    g_clear_pointer(&db->run_cache, g_hash_table_unref);
}

const char *db_insert_statement(const char *target, size_t columns)
{
    g_autoptr(GString) sql = g_string_new("INSERT INTO ");
    g_string_append(g_string_append(sql, target), " VALUES (?1");
    for (size_t i = 2; i <= columns; i++)
        g_string_append_printf(sql, ", ?%zu", i);
    return g_intern_string(g_string_append_c(sql, ')')->str);
}
