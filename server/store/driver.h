/* What a database must provide. Private to server/store/. */
#pragma once
#include "store/db.h"

typedef struct Driver Driver;

/* A driver's connection and its cursor each begin with these. */
struct Db {
    const Driver *driver;
    GError *error;
    bool retry; /* the error was a deadlock or a lost connection, so the same transaction may well succeed */

    /* What the writer remembers between transactions. A rollback empties the cache. */
    GHashTable *series_cache;
    size_t fresh_points;
};

struct Rows {
    Db *db;
};

/* Failures go to db_set_error. Nothing but `rollback`, `finish` and `close` is called after one. */
struct Driver {
    const char *clustered; /* what stands for the schema's clustered mark; NULL where tables are heaps */

    /* The writer is opened first and closed last. */
    Db *(*open)(const char *location, bool writer, GError **error);
    void (*close)(Db *db);
    /* Starts the transaction in which the schema is checked and migrated, and says whether there is a schema yet. */
    bool (*begin_migration)(Db *db);
    /* Called on the writer once the schema is known to be Tailmark's, and current. */
    void (*accept)(Db *db);

    void (*begin)(Db *db, bool write);
    void (*commit)(Db *db);
    void (*rollback)(Db *db);
    void (*script)(Db *db, const char *sql);
    void (*insert_rows)(Db *db, const char *target, size_t columns, const DbValue *values, size_t rows);

    Rows *(*query)(Db *db, const char *sql, const DbValue *values, size_t count);
    bool (*next)(Rows *rows);
    int64_t (*changed)(Rows *rows);
    int64_t (*integer)(Rows *rows, int column);
    double (*real)(Rows *rows, int column);
    const char *(*text)(Rows *rows, int column);
    const uint8_t *(*bytes)(Rows *rows, int column, size_t *length);
    bool (*is_null)(Rows *rows, int column);
    void (*finish)(Rows *rows);
};

extern const Driver sqlite_driver;

/* Keeps the first error only. */
void db_set_error(Db *db, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Brings the schema up to date in one transaction. */
bool migrate(Db *db, GError **error);
