/* The PostgreSQL driver: transactions, statements and rows. Writers of one project take turns by the lock on its row,
 * so they run at READ COMMITTED; a reader keeps one snapshot. Statements with no answer wait in a pipeline, and share
 * the round trip of the next query or of COMMIT. */
#include "base/log.h"
#include "store/db/postgres/dialect.h"
#include "store/db/postgres/link.h"
#include "store/db/postgres/values.h"
#include <math.h>

#define INSERT "INSERT INTO "
#define MOST_PARAMETERS 32
#define FEWEST_COPIED_ROWS 256 /* fewer are inserted, since a COPY takes round trips of its own */
#define FIRST_ANALYSIS_ROWS 32
#define MIGRATION_LOCK "1416449387" /* "TmMk" */
#define MARK "'Tailmark'"           /* the comment on the table `migrations` */

#define BEGIN_READ "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"
#define BEGIN_WRITE "BEGIN ISOLATION LEVEL READ COMMITTED"
#define NO_TIME_LIMITS "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"

typedef struct {
    Link link;
    GHashTable *statements;   /* the set of those prepared on this connection */
    GHashTable *growths;      /* table's name -> Growth */
    const char *unsent_begin; /* goes out with the first statement, which saves a round trip */
    bool is_unproven;         /* BEGIN has not been answered, so the connection may have died while idle */
} Connection;

typedef struct {
    const char *sql;
    uint64_t types; /* of the parameters, two bits each */
    char name[16];
    bool adds_one_row;
} Statement;

typedef struct {
    int64_t added, due; /* rows that this connection has inserted, and how many call for the next look */
} Growth;

typedef struct {
    Rows rows;
    PGresult *result;
    int row;
    bool streaming; /* each row is a result of its own, and more may come */
} Cursor;

static guint statement_hash(const void *statement)
{
    return g_direct_hash(((const Statement *)statement)->sql);
}

static gboolean statement_equal(const void *one, const void *other)
{
    const Statement *a = one, *b = other;
    return a->sql == b->sql && a->types == b->types;
}

/* Waits for all that was sent. */
static void collect(Connection *connection)
{
    PQclear(link_drain(&connection->link));
    connection->is_unproven = false;
}

static PGresult *run(Connection *connection, const char *sql)
{
    collect(connection);
    if (!db_ok(&connection->link.db))
        return NULL;
    const char *begin = g_steal_pointer(&connection->unsent_begin);
    g_autofree char *both = begin ? g_strconcat(begin, ";", sql, NULL) : NULL;
    return link_run(&connection->link, both ? both : sql);
}

static void script(Db *db, const char *sql)
{
    g_autofree char *ours = dialect_migration(sql);
    PQclear(run((Connection *)db, ours));
}

static const Statement *prepare(Connection *connection, const char *sql, const DbValue *values, size_t count)
{
    g_assert(count <= MOST_PARAMETERS);
    Statement wanted = {.sql = sql};
    Oid oids[MOST_PARAMETERS];
    for (size_t i = 0; i < count; i++) {
        wanted.types = wanted.types << 2 | values[i].type;
        oids[i] = value_oid(&values[i]);
    }
    Statement *statement = g_hash_table_lookup(connection->statements, &wanted);
    if (statement)
        return statement;

    Link *link = &connection->link;
    g_snprintf(wanted.name, sizeof wanted.name, "s%u", g_hash_table_size(connection->statements));
    g_autofree char *ours = dialect_statement(sql, values, count);
    wanted.adds_one_row = dialect_adds_one_row(sql);
    collect(connection);
    if (db_ok(&link->db) && link_sent(link, PQsendPrepare(link->handle, wanted.name, ours, (int)count, oids)))
        PQclear(link_collect(link));
    if (!db_ok(&link->db))
        return NULL;
    statement = g_memdup2(&wanted, sizeof wanted);
    g_hash_table_add(connection->statements, statement);
    return statement;
}

static bool queue_text(Link *link, const char *sql)
{
    return link_queue(link) && link_sent(link, PQsendQueryParams(link->handle, sql, 0, NULL, NULL, NULL, NULL, 0));
}

static bool send_statement(Link *link, const Statement *statement, const DbValue *values, size_t count)
{
    uint64_t numbers[MOST_PARAMETERS];
    const char *data[MOST_PARAMETERS];
    int lengths[MOST_PARAMETERS], binary[MOST_PARAMETERS];
    for (size_t i = 0; i < count; i++) {
        data[i] = value_encode(&values[i], &numbers[i], &lengths[i]);
        binary[i] = true;
    }
    return link_sent(link, PQsendQueryPrepared(link->handle, statement->name, (int)count, data, lengths, binary, true));
}

static void queue_statement(Connection *connection, const Statement *statement, const DbValue *values, size_t count)
{
    Link *link = &connection->link;
    const char *begin = g_steal_pointer(&connection->unsent_begin);
    connection->is_unproven |= begin != NULL;
    if (begin && !(queue_text(link, begin) && link_sent(link, PQsendFlushRequest(link->handle))))
        return;
    if (link_queue(link))
        send_statement(link, statement, values, count);
}

/* A plan made for an empty table may read all of a full one, and autovacuum comes a minute late. So a table that has
 * doubled is analysed at once, which has every connection plan again. `target` starts with the table's name. */
static void note_growth(Connection *connection, const char *target, int64_t rows)
{
    g_autofree char *table = g_strndup(target, strcspn(target, " ("));
    Growth *growth = g_hash_table_lookup(connection->growths, table);
    if (!growth) {
        growth = g_memdup2(&(Growth){.due = FIRST_ANALYSIS_ROWS}, sizeof *growth);
        g_hash_table_insert(connection->growths, g_strdup(table), growth);
    }
    growth->added += rows;
    if (growth->added < growth->due)
        return;
    int64_t known = db_scalar(&connection->link.db,
                              "SELECT CAST(reltuples AS BIGINT) FROM pg_class WHERE oid = to_regclass(?1)", table);
    growth->due = 2 * growth->added;
    if (2 * growth->added >= known) {
        g_autofree char *sql = g_strconcat("ANALYZE (SKIP_LOCKED) ", table, NULL);
        PQclear(run(connection, sql));
    }
}

static Rows *new_cursor(Db *db, PGresult *result, bool streaming)
{
    return g_memdup2(&(Cursor){.rows.db = db, .result = result, .row = -1, .streaming = streaming}, sizeof(Cursor));
}

static int64_t changed(Rows *rows)
{
    return g_ascii_strtoll(PQcmdTuples(((Cursor *)rows)->result), NULL, 10);
}

static Rows *query(Db *db, const char *sql, const DbValue *values, size_t count)
{
    Connection *connection = (Connection *)db;
    const Statement *statement = prepare(connection, sql, values, count);
    if (!statement)
        return NULL;
    queue_statement(connection, statement, values, count);
    Rows *rows = new_cursor(db, link_drain(&connection->link), false);
    connection->is_unproven = false;
    if (db_ok(db) && g_str_has_prefix(sql, INSERT))
        note_growth(connection, sql + strlen(INSERT), changed(rows));
    return rows;
}

static void exec(Db *db, const char *sql, const DbValue *values, size_t count)
{
    Connection *connection = (Connection *)db;
    const Statement *statement = prepare(connection, sql, values, count);
    if (!statement)
        return;
    if (g_str_has_prefix(sql, INSERT) && !statement->adds_one_row) { /* only the answer says how many */
        rows_free(query(db, sql, values, count));
        return;
    }
    queue_statement(connection, statement, values, count);
    if (db_ok(db) && statement->adds_one_row)
        note_growth(connection, sql + strlen(INSERT), 1);
}

static Rows *scan(Db *db, const char *sql)
{
    Connection *connection = (Connection *)db;
    PQclear(run(connection, NO_TIME_LIMITS "; SET LOCAL enable_seqscan = on"));
    const Statement *statement = db_ok(db) ? prepare(connection, sql, NULL, 0) : NULL;
    if (!statement || !send_statement(&connection->link, statement, NULL, 0))
        return NULL;
    PQsetSingleRowMode(connection->link.handle);
    return new_cursor(db, NULL, true);
}

static void end_stream(Cursor *cursor)
{
    cursor->streaming = false;
    PQclear(link_collect((Link *)cursor->rows.db));
}

static bool next(Rows *rows)
{
    Cursor *cursor = (Cursor *)rows;
    if (cursor->streaming) {
        PQclear(cursor->result);
        cursor->result = link_next((Link *)rows->db);
        cursor->row = -1;
        if (PQresultStatus(cursor->result) != PGRES_SINGLE_TUPLE)
            end_stream(cursor);
    }
    return ++cursor->row < PQntuples(cursor->result);
}

static void finish(Rows *rows)
{
    Cursor *cursor = (Cursor *)rows;
    if (cursor->streaming) /* left early, so the transaction is failing: the rest of the table is of no use */
        link_drop((Link *)rows->db);
    PQclear(cursor->result);
    g_free(cursor);
}

static void copy_rows(Db *db, const char *target, size_t columns, const DbValue *values, size_t rows)
{
    Connection *connection = (Connection *)db;
    Link *link = &connection->link;
    g_autofree char *sql = g_strconcat("COPY ", target, " FROM STDIN (FORMAT binary)", NULL);
    g_autoptr(PGresult) ready = run(connection, sql);
    if (!ready)
        return;
    g_autoptr(GByteArray) input = values_for_copy(values, columns, rows);
    if (link_sent(link, PQputCopyData(link->handle, (const char *)input->data, (int)input->len)) &&
        link_sent(link, PQputCopyEnd(link->handle, NULL)))
        PQclear(link_collect(link));
    note_growth(connection, target, (int64_t)rows);
}

static bool is_constant_id(const DbValue *first, size_t columns, size_t rows)
{
    bool same = first->type == DB_INT;
    for (size_t i = 1; same && i < rows; i++)
        same = first[i * columns].integer == first->integer && first[i * columns].is_null == first->is_null;
    return same;
}

/* Each column goes as an array. One that holds the same integer in every row goes once, unless it is the last, which
 * gives the count of rows. */
static void insert_arrays(Db *db, const char *target, size_t columns, const DbValue *values, size_t rows)
{
    g_autoptr(GString) sql = g_string_new(INSERT);
    g_string_append(g_string_append(sql, target), " SELECT ");
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    DbValue arrays[MOST_PARAMETERS];
    for (size_t i = 0; i < columns; i++) {
        if (i + 1 < columns && is_constant_id(&values[i], columns, rows)) {
            g_string_append_printf(sql, "%s?%zu::int8", i ? ", " : "", i + 1);
            arrays[i] = values[i];
            continue;
        }
        g_string_append_printf(sql, "%sunnest(?%zu::%s)", i ? ", " : "", i + 1, value_array_type(&values[i]));
        GByteArray *array = values_as_array(&values[i], columns, rows);
        g_ptr_array_add(owner, array);
        arrays[i] = db_bytes(array->data, array->len);
    }
    Connection *connection = (Connection *)db;
    const Statement *statement = prepare(connection, g_intern_string(sql->str), NULL, 0);
    if (statement)
        queue_statement(connection, statement, arrays, columns);
    note_growth(connection, target, (int64_t)rows);
}

static void insert_rows(Db *db, const char *target, size_t columns, const DbValue *values, size_t rows)
{
    bool is_small = rows < FEWEST_COPIED_ROWS && columns <= MOST_PARAMETERS;
    (is_small ? insert_arrays : copy_rows)(db, target, columns, values, rows);
}

static bool is_null(Rows *rows, int column)
{
    const Cursor *cursor = (Cursor *)rows;
    return PQgetisnull(cursor->result, cursor->row, column);
}

static int64_t integer(Rows *rows, int column)
{
    const Cursor *cursor = (Cursor *)rows;
    return is_null(rows, column) ? 0 : cell_integer(cursor->result, cursor->row, column);
}

static double real(Rows *rows, int column)
{
    const Cursor *cursor = (Cursor *)rows;
    return is_null(rows, column) ? NAN : cell_real(cursor->result, cursor->row, column);
}

static const char *text(Rows *rows, int column)
{
    const Cursor *cursor = (Cursor *)rows;
    return is_null(rows, column) ? NULL : PQgetvalue(cursor->result, cursor->row, column);
}

static const uint8_t *bytes(Rows *rows, int column, size_t *length)
{
    const Cursor *cursor = (Cursor *)rows;
    *length = (size_t)PQgetlength(cursor->result, cursor->row, column);
    return (const uint8_t *)text(rows, column);
}

/* The reason names hosts and users, so it goes to the log and not to the client. */
static void reconnect(Connection *connection)
{
    g_hash_table_remove_all(connection->statements);
    db_forget(&connection->link.db); /* a promoted standby may give out ids that the old primary had used */
    g_autoptr(GError) error = NULL;
    if (link_connect(&connection->link, &error))
        return;
    log_line("database: %s", error->message);
    connection->link.db.recovery = GIVE_UP;
    db_set_error(&connection->link.db, ERROR_UNAVAILABLE, "the database cannot be reached; try again shortly");
}

static void begin(Db *db, Purpose purpose)
{
    Connection *connection = (Connection *)db;
    Link *link = &connection->link;
    link->wait_ms = PROMPT_WAIT_MS;
    if (link->handle)
        PQclear(link_collect(link)); /* the end of the last read */
    else
        reconnect(connection);
    connection->unsent_begin = purpose == WRITE ? BEGIN_WRITE : purpose == READ ? BEGIN_READ : NULL;
    /* Two servers' batches may lock projects in opposite orders, and a deadlock takes a second to be found. */
    if (db->in_batch)
        PQclear(run(connection, "SET LOCAL lock_timeout = '50ms'"));
}

static void commit(Db *db)
{
    Connection *connection = (Connection *)db;
    Link *link = &connection->link;
    if (g_steal_pointer(&connection->unsent_begin))
        return;
    /* A connection that died while idle must show before a COMMIT is sent, after which nothing can be run again. */
    if (connection->is_unproven || !db->is_writer)
        collect(connection);
    if (!db_ok(db))
        return;
    if (!db->is_writer) { /* nothing depends on the answer */
        if (PQtransactionStatus(link->handle) != PQTRANS_IDLE)
            link_sent(link, PQsendQuery(link->handle, "COMMIT"));
        return;
    }
    link_make_room(link);
    link->committing = db_ok(db);
    if (link->committing && queue_text(link, "COMMIT"))
        collect(connection);
    link->committing = false;
}

static void rollback(Db *db)
{
    Connection *connection = (Connection *)db;
    Link *link = &connection->link;
    connection->unsent_begin = NULL;
    collect(connection);
    if (link->handle && PQtransactionStatus(link->handle) != PQTRANS_IDLE && !PQsendQuery(link->handle, "ROLLBACK"))
        link_drop(link);
}

/* The tables of the current schema, apart from partitions and those of extensions. */
#define OUR_TABLES                                                                                                     \
    "t.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) AND t.relkind IN ('r', 'p') "    \
    "AND NOT t.relispartition AND NOT EXISTS (SELECT 1 FROM pg_depend d WHERE d.classid = t.tableoid "                 \
    "AND d.objid = t.oid AND d.deptype = 'e')"

static bool begin_migration(Db *db)
{
    Connection *connection = (Connection *)db;
    begin(db, WRITE);
    PQclear(run(connection, NO_TIME_LIMITS "; SET LOCAL lock_timeout = 0"));
    connection->link.wait_ms = -1;
    PQclear(run(connection, "SELECT pg_advisory_xact_lock(" MIGRATION_LOCK ")"));
    bool has_schema = db_scalar(db, "SELECT count(*) FROM pg_class t WHERE " OUR_TABLES) > 0;
    if (has_schema && !db_scalar(db, "SELECT obj_description(to_regclass('migrations'), 'pg_class') = " MARK))
        db_set_error(db, ERROR_INTERNAL,
                     "it holds another program's tables; give Tailmark an empty database or schema");
    return has_schema;
}

/* Samples are packed already, so compressing them only takes time. No point is ever fresh in a heap. A plan serves
 * every project and branch, so it is made for the largest. */
static const char after_migration[] =
    "COMMENT ON TABLE migrations IS " MARK ";"
    "ALTER TABLE chunks ALTER data SET STORAGE EXTERNAL;"
    "CREATE OR REPLACE VIEW all_points AS SELECT * FROM points;"
    "DO $$ DECLARE found record; BEGIN "
    "FOR found IN SELECT t.relname, a.attname FROM pg_class t JOIN pg_attribute a ON a.attrelid = t.oid "
    "WHERE a.attname IN ('project_id', 'branch_id') AND " OUR_TABLES " LOOP "
    "EXECUTE format('ALTER TABLE %I ALTER %I SET (n_distinct = 1, n_distinct_inherited = 1)', found.relname, "
    "found.attname); END LOOP; END $$";

static void close_connection(Db *db)
{
    Connection *connection = (Connection *)db;
    link_drop(&connection->link);
    g_hash_table_unref(connection->statements);
    g_hash_table_unref(connection->growths);
    g_free(connection->link.url);
    g_clear_error(&db->error);
    g_free(connection);
}

/* A reader connects when it is first used, as any connection does after it was lost. */
static Db *open_connection(const char *location, bool writer, GError **error)
{
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){
        .link = {.db = {.driver = &postgres_driver, .is_writer = writer}, .url = g_strdup(location)},
        .statements = g_hash_table_new_full(statement_hash, statement_equal, g_free, NULL),
        .growths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    if (!writer || link_connect(&connection->link, error))
        return &connection->link.db;
    close_connection(&connection->link.db);
    return NULL;
}

const Driver postgres_driver = {
    .after_migration = after_migration,
    .list_columns = "SELECT t.relname, a.attname, upper(format_type(a.atttypid, NULL)) FROM pg_class t "
                    "JOIN pg_attribute a ON a.attrelid = t.oid WHERE a.attnum > 0 AND NOT a.attisdropped "
                    "AND " OUR_TABLES " ORDER BY t.relname, a.attnum",
    .open = open_connection,
    .close = close_connection,
    .begin_migration = begin_migration,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .script = script,
    .insert_rows = insert_rows,
    .query = query,
    .exec = exec,
    .scan = scan,
    .next = next,
    .changed = changed,
    .integer = integer,
    .real = real,
    .text = text,
    .bytes = bytes,
    .is_null = is_null,
    .finish = finish,
};
