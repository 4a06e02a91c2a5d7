/* Statements and rows over a driver, with errors that stick. */
#include "core/json/writer.h"
#include "store/db/allowance.h"
#include "store/db/driver.h"

/* About what a row costs once it is a struct, and each byte of its text on the way from the database to a reply. */
#define ROW_BYTES 256
#define COPIES 3

void db_set_error(Db *db, ErrorCode code, const char *format, ...)
{
    if (db->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    db->error = g_error_new_valist(TAILMARK_ERROR, (int)code, format, arguments);
    va_end(arguments);
}

void db_forget(Db *db)
{
    g_clear_pointer(&db->series_cache, g_hash_table_unref);
    g_clear_pointer(&db->run_cache, g_hash_table_unref);
}

bool db_ok(const Db *db)
{
    return !db->error;
}

void db_damaged(Db *db, const char *what)
{
    db_set_error(db, ERROR_INTERNAL, "the database is damaged: %s cannot be read; restore a backup", what);
}

Rows *db_query_values(Db *db, const char *sql, const DbValue *values, size_t count)
{
    db_check_time(db);
    return db->error ? NULL : db->driver->query(db, sql, values, count);
}

void db_exec_values(Db *db, const char *sql, const DbValue *values, size_t count)
{
    g_autoptr(Rows) rows = db_query_values(db, sql, values, count);
    while (!db->driver->send && rows_next(rows))
        continue;
}

int64_t db_change_values(Db *db, const char *sql, const DbValue *values, size_t count)
{
    g_autoptr(Rows) rows = db_query_values(db, sql, values, count);
    while (rows_next(rows))
        continue;
    return db->error ? 0 : db->driver->changed(rows);
}

int64_t db_scalar_values(Db *db, const char *sql, const DbValue *values, size_t count)
{
    g_autoptr(Rows) rows = db_query_values(db, sql, values, count);
    return rows_scalar(rows);
}

void db_insert_rows(Db *db, const char *target, size_t columns, const DbValue *values, size_t rows)
{
    if (!db->error && rows)
        db->driver->insert_rows(db, target, columns, values, rows);
}

void db_send(Db *db)
{
    if (!db->error && db->driver->send)
        db->driver->send(db);
}

const char *db_insert_statement(const char *target, size_t columns)
{
    g_autoptr(GString) sql = g_string_new("INSERT INTO ");
    g_string_append(g_string_append(sql, target), " VALUES (?1");
    for (size_t i = 2; i <= columns; i++)
        g_string_append_printf(sql, ", ?%zu", i);
    return g_intern_string(g_string_append_c(sql, ')')->str);
}

bool rows_next(Rows *rows)
{
    return rows && !rows->db->error && rows->db->driver->next(rows) && db_keeps(rows->db, ROW_BYTES);
}

int64_t rows_int(Rows *rows, int column)
{
    return rows->db->driver->integer(rows, column);
}

double rows_real(Rows *rows, int column)
{
    return rows->db->driver->real(rows, column);
}

const char *rows_text(Rows *rows, int column)
{
    const char *text = rows->db->driver->text(rows, column);
    db_keeps(rows->db, text ? COPIES * strlen(text) : 0);
    return text;
}

const uint8_t *rows_bytes(Rows *rows, int column, size_t *length)
{
    const uint8_t *bytes = rows->db->driver->bytes(rows, column, length);
    db_keeps(rows->db, *length);
    return bytes;
}

bool rows_is_null(Rows *rows, int column)
{
    return rows->db->driver->is_null(rows, column);
}

void rows_free(Rows *rows)
{
    if (rows)
        rows->db->driver->finish(rows);
}

int64_t rows_scalar(Rows *rows)
{
    return rows_next(rows) ? rows_int(rows, 0) : 0;
}

GArray *rows_to_ids(Rows *rows)
{
    GArray *ids = g_array_new(false, false, sizeof(int64_t));
    while (rows_next(rows))
        g_array_append_vals(ids, &(int64_t){rows_int(rows, 0)}, 1);
    rows_free(rows);
    return ids;
}

char *db_id_list(const int64_t *ids, size_t count)
{
    JsonWriter out = {0};
    json_begin_array(&out, NULL);
    for (size_t i = 0; i < count; i++)
        json_int(&out, NULL, ids[i]);
    json_end_array(&out);
    return json_finish(&out);
}

char *db_contains(const char *text)
{
    GString *pattern = g_string_new("%");
    for (; text && *text; text++) {
        if (strchr("%_!", *text))
            g_string_append_c(pattern, '!');
        g_string_append_c(pattern, *text);
    }
    return g_string_free(g_string_append_c(pattern, '%'), false);
}
