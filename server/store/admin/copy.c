/* Copies a whole installation. Tables and columns are read from the schema, so a migration needs no change here. */
#include "store/admin/copy.h"
#include "store/db/driver.h"
#include "store/db/fresh_points.h"
#include "store/db/location.h"
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <unistd.h>

#define BATCH_BYTES (1 << 20)

typedef struct {
    char *name;
    GString *columns; /* "a, b" */
    GArray *blanks;   /* a NULL DbValue of each column's type */
} Table;

/* Of a table's rows in any order. */
typedef struct {
    uint64_t rows, sum;
} Fingerprint;

typedef struct {
    Db *from;
    const char *target;
    Copied *copied;
} Copy;

static void table_free(void *data)
{
    Table *table = data;
    g_free(table->name);
    g_string_free(table->columns, true);
    g_array_unref(table->blanks);
    g_free(table);
}

static DbValue blank_of(Db *db, const char *type)
{
    static const char *const names[] = {
        [DB_INT] = "BIGINT", [DB_REAL] = "DOUBLE PRECISION", [DB_TEXT] = "TEXT", [DB_BYTES] = "BYTEA"};
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(type, names[i]))
            return (DbValue){.type = i, .is_null = true};
    db_set_error(db, ERROR_INTERNAL, "a column of type %s cannot be copied", type);
    return (DbValue){.is_null = true};
}

static GPtrArray *list_tables(Db *db)
{
    GPtrArray *tables = g_ptr_array_new_with_free_func(table_free);
    g_autoptr(Rows) rows = db_query(db, db->driver->list_columns);
    for (Table *table = NULL; rows_next(rows);) {
        if (!table || !g_str_equal(table->name, rows_text(rows, 0))) {
            table = g_new(Table, 1);
            *table =
                (Table){g_strdup(rows_text(rows, 0)), g_string_new(NULL), g_array_new(false, false, sizeof(DbValue))};
            g_ptr_array_add(tables, table);
        }
        g_string_append_printf(table->columns, "%s\"%s\"", table->blanks->len ? ", " : "", rows_text(rows, 1));
        DbValue blank = blank_of(db, rows_text(rows, 2));
        g_array_append_val(table->blanks, blank);
    }
    return tables;
}

/* Statements are cached by address, so one that is put together here has to live for ever. */
G_GNUC_PRINTF(1, 2) static const char *interned(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_intern_string(text);
}

static DbValue read_value(Rows *rows, int column, DbValue value)
{
    if (rows_is_null(rows, column))
        return value;
    value.is_null = false;
    if (value.type == DB_INT)
        value.integer = rows_int(rows, column);
    else if (value.type == DB_REAL)
        value.real = rows_real(rows, column) + 0.0; /* SQLite keeps no negative zero */
    else
        value.data = rows_bytes(rows, column, &value.length);
    return value;
}

static bool has_data(const DbValue *value)
{
    return !value->is_null && (value->type == DB_TEXT || value->type == DB_BYTES);
}

static uint64_t hash_value(uint64_t hash, const DbValue *value)
{
    const uint64_t key[2] = {hash, value->is_null};
    const void *data = has_data(value) && value->length ? value->data : &value->integer;
    crypto_shorthash((uint8_t *)&hash, data, has_data(value) ? value->length : sizeof value->integer,
                     (const uint8_t *)key);
    return hash;
}

/* Rows on their way to the target. */
typedef struct {
    Db *db;
    const Table *table;
    GArray *values;
    GStringChunk *data;
    size_t bytes;
} Batch;

static void batch_add(Batch *batch, DbValue value)
{
    if (has_data(&value))
        value.data = g_string_chunk_insert_len(batch->data, value.length ? value.data : "", (gssize)value.length);
    g_array_append_val(batch->values, value);
    batch->bytes += sizeof value + value.length;
}

static void batch_flush(Batch *batch)
{
    const Table *table = batch->table;
    db_insert_rows(batch->db, interned("%s (%s)", table->name, table->columns->str), table->blanks->len,
                   (DbValue *)(void *)batch->values->data, batch->values->len / table->blanks->len);
    g_array_set_size(batch->values, 0);
    g_string_chunk_clear(batch->data);
    batch->bytes = 0;
}

/* Reads every row, and passes it on if there is a batch. */
static Fingerprint read_table(Db *db, const Table *table, Batch *batch)
{
    Fingerprint fingerprint = {0};
    g_autoptr(Rows) rows =
        db_ok(db) ? db->driver->scan(db, interned("SELECT %s FROM %s", table->columns->str, table->name)) : NULL;
    while ((!batch || db_ok(batch->db)) && rows_next(rows)) {
        uint64_t hash = 0;
        for (guint i = 0; i < table->blanks->len; i++) {
            DbValue value = read_value(rows, (int)i, g_array_index(table->blanks, DbValue, i));
            hash = hash_value(hash, &value);
            if (batch)
                batch_add(batch, value);
        }
        db_let_go(db);
        fingerprint.rows++;
        fingerprint.sum += hash;
        if (batch && batch->bytes >= BATCH_BYTES)
            batch_flush(batch);
    }
    return fingerprint;
}

static void copy_table(const Copy *copy, Db *to, const Table *table)
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(DbValue));
    g_autoptr(GStringChunk) data = g_string_chunk_new(BATCH_BYTES / 8);
    Batch batch = {.db = to, .table = table, .values = values, .data = data};
    db_exec(to, interned("DELETE FROM %s", table->name));
    Fingerprint sent = read_table(copy->from, table, &batch);
    batch_flush(&batch);
    Fingerprint stored = read_table(to, table, NULL);
    if (sent.rows != stored.rows || sent.sum != stored.sum)
        db_set_error(to, ERROR_INTERNAL, "the table %s reads back otherwise than it was written", table->name);
    copy->copied->tables++;
    copy->copied->rows += (int64_t)sent.rows;
}

/* Runs in the transaction that gives the target its schema. */
static void fill_target(Db *to, void *context)
{
    static const char version[] = "SELECT max(number) FROM migrations";
    const Copy *copy = context;
    db_exec(to, "UPDATE installation SET last_project = last_project"); /* no project is created meanwhile */
    if (db_scalar(to, "SELECT count(*) FROM projects"))
        db_set_error(to, ERROR_CONFLICT, "it is not empty: it holds projects already");
    if (db_scalar(copy->from, version) != db_scalar(to, version))
        db_set_error(to, ERROR_CONFLICT, "a newer Tailmark has changed the source");
    g_autoptr(GPtrArray) tables = list_tables(to);
    for (guint i = 0; i < tables->len && db_ok(to) && db_ok(copy->from); i++)
        copy_table(copy, to, tables->pdata[i]);
    fresh_points_settle(to); /* those that a SQLite source had */
    if (!db_ok(copy->from))
        db_set_error(to, ERROR_INTERNAL, "the source cannot be read");
}

static bool copy_snapshot(Db *from, void *context, GError **error)
{
    Copy *copy = context;
    copy->from = from;
    *copy->copied = (Copied){0};
    Db *to = location_open(copy->target, error);
    bool ok = to && migrate(to, fill_target, copy, error);
    if (to)
        to->driver->close(to);
    g_prefix_error(error, "cannot copy to %s: ", location_name(copy->target));
    return ok;
}

static bool copy_store(Store *source, const char *target, Copied *copied, GError **error)
{
    return store_read(source, copy_snapshot, &(Copy){.target = target, .copied = copied}, error);
}

bool store_copy_from(const char *source, const char *target, Copied *copied, GError **error)
{
    g_autoptr(Store) store = store_open_existing(source, error);
    return store && copy_store(store, target, copied, error);
}

static int backup_in(Store *store, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "backup.db", NULL);
    int descriptor = -1;
    if (copy_store(store, path, &(Copied){0}, error) && (descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        g_set_error(error, TAILMARK_ERROR, ERROR_INTERNAL, "cannot read %s: %s", path, g_strerror(errno));
    for (const char *const *end = (const char *const[]){"", "-journal", "-wal", "-shm", NULL}; *end; end++) {
        g_autofree char *file = g_strconcat(path, *end, NULL);
        unlink(file);
    }
    rmdir(folder);
    return descriptor;
}

int store_backup(Store *store, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("tailmark-backup-XXXXXX", error);
    return folder ? backup_in(store, folder, error) : -1;
}
