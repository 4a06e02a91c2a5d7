/* Counting and removing the samples of a stored run. */
#include "store/samples.h"
#include "store/chunk.h"

#define OF_RUN                                                                                                         \
    " FROM chunks WHERE project_id = ?1 AND id > ?2 "                                                                  \
    "AND id <= (SELECT r.id + r.result_count FROM runs r WHERE r.project_id = ?1 AND r.id = ?2)"

typedef struct {
    int64_t id;
    size_t count;
    int64_t *series;    /* of each result; 0 for a deleted one */
    GPtrArray *results; /* NULL until read_results */
} Chunk;

static void chunk_clear(void *item)
{
    Chunk *chunk = item;
    g_free(chunk->series);
    g_clear_pointer(&chunk->results, g_ptr_array_unref);
}

static GArray *list_chunks(Db *db, int64_t project, int64_t run)
{
    GArray *chunks = g_array_new(false, false, sizeof(Chunk));
    g_array_set_clear_func(chunks, chunk_clear);
    g_autoptr(Rows) rows = db_query(db, "SELECT id, result_count, series" OF_RUN, project, run);
    while (rows_next(rows)) {
        size_t length;
        const uint8_t *packed = rows_bytes(rows, 2, &length);
        Chunk chunk = {.id = rows_int(rows, 0), .count = (size_t)rows_int(rows, 1)};
        chunk.series = unpack_ids(packed, length, chunk.count);
        if (chunk.series)
            g_array_append_val(chunks, chunk);
        else
            db_damaged(db, "a list of series");
    }
    return chunks;
}

static bool read_results(Db *db, int64_t project, Chunk *chunk)
{
    g_autoptr(Rows) rows =
        db_query(db, "SELECT data FROM chunks WHERE project_id = ?1 AND id = ?2", project, chunk->id);
    size_t length = 0;
    const uint8_t *data = rows_next(rows) ? rows_bytes(rows, 0, &length) : NULL;
    ChunkReader reader = chunk_reader(data, length);
    chunk->results = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
    while (chunk->results->len < chunk->count) {
        Result *result = chunk_read(&reader);
        if (!result) {
            db_damaged(db, "a result's samples");
            return false;
        }
        g_ptr_array_add(chunk->results, result);
    }
    return true;
}

/* Writes a chunk back, with an empty entry for each deleted result. */
static void write_results(Db *db, int64_t project, const Chunk *chunk)
{
    g_autoptr(Result) nothing = result_new(NULL);
    g_autoptr(GByteArray) data = g_byte_array_new();
    g_autoptr(GByteArray) series = g_byte_array_new();
    ChunkWriter writer = {data};
    for (size_t i = 0; i < chunk->count; i++) {
        const Result *result = chunk->series[i] ? chunk->results->pdata[i] : nothing;
        chunk_append(&writer, result, result->samples ? result_summary(result).p50.value : 0);
    }
    pack_ids(series, chunk->series, chunk->count);
    db_exec(db, "UPDATE chunks SET series = ?3, data = ?4 WHERE project_id = ?1 AND id = ?2", project, chunk->id,
            db_bytes(series->data, series->len), db_bytes(data->data, data->len));
}

static bool keep_summary_only(Result *result)
{
    if (!result->samples)
        return false;
    Summary summary = result_summary(result);
    result->kept = g_memdup2(&summary, sizeof summary);
    g_clear_pointer(&result->samples, g_free);
    return true;
}

/* Counts what a run holds, and with `drop` takes its samples away. */
static Tally go_through(Db *db, int64_t project, int64_t run, bool drop)
{
    Tally tally = {0};
    g_autoptr(GArray) chunks = list_chunks(db, project, run);
    for (guint i = 0; i < chunks->len; i++) {
        Chunk *chunk = &g_array_index(chunks, Chunk, i);
        if (!read_results(db, project, chunk))
            break;
        bool changed = false;
        for (size_t j = 0; j < chunk->count; j++) {
            Result *result = chunk->results->pdata[j];
            tally.results += chunk->series[j] != 0;
            tally.samples += result->samples ? (int64_t)result->n : 0;
            changed |= drop && keep_summary_only(result);
        }
        if (changed)
            write_results(db, project, chunk);
        g_clear_pointer(&chunk->results, g_ptr_array_unref);
    }
    return tally;
}

Tally samples_count(Db *db, int64_t project, int64_t run)
{
    return go_through(db, project, run, false);
}

void samples_drop(Db *db, int64_t project, int64_t run)
{
    go_through(db, project, run, true);
}

bool samples_erase(Db *db, int64_t project, int64_t run, const GArray *series)
{
    bool has_others = false;
    g_autoptr(GArray) chunks = list_chunks(db, project, run);
    for (guint i = 0; i < chunks->len; i++) {
        Chunk *chunk = &g_array_index(chunks, Chunk, i);
        bool changed = false;
        for (size_t j = 0; j < chunk->count; j++) {
            for (guint k = 0; k < series->len; k++) {
                changed |= chunk->series[j] == IDS(series)[k];
                chunk->series[j] = chunk->series[j] == IDS(series)[k] ? 0 : chunk->series[j];
            }
            has_others |= chunk->series[j] != 0;
        }
        if (changed && read_results(db, project, chunk))
            write_results(db, project, chunk);
        g_clear_pointer(&chunk->results, g_ptr_array_unref);
    }
    return has_others;
}

void samples_delete(Db *db, int64_t project, int64_t run)
{
    db_exec(db, "DELETE" OF_RUN, project, run);
}
