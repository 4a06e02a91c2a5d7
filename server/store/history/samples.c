/* Counting and removing the samples of a stored run. */
#include "store/history/samples.h"
#include "store/history/profiles.h"

#define WITHIN_RUN                                                                                                     \
    " WHERE project_id = ?1 AND id > ?2 "                                                                              \
    "AND id <= (SELECT r.id + r.result_count FROM runs r WHERE r.project_id = ?1 AND r.id = ?2)"
#define OF_RUN " FROM chunks" WITHIN_RUN

typedef struct {
    int64_t id;
    size_t count;
    int64_t *series; /* of each result; 0 for a deleted one */
} Chunk;

static void chunk_clear(void *item)
{
    g_free(((Chunk *)item)->series);
}

static ResultRange results_of(const Chunk *chunk)
{
    return (ResultRange){chunk->id, chunk->id + (int64_t)chunk->count - 1};
}

static GArray *list_chunks(Db *db, int64_t project, int64_t run)
{
    GArray *chunks = g_array_new(false, false, sizeof(Chunk));
    g_array_set_clear_func(chunks, chunk_clear);
    g_autoptr(Rows) rows = db_query(db, "SELECT id, result_count, series" OF_RUN, project, run);
    while (rows_next(rows)) {
        Chunk chunk = {.id = rows_int(rows, 0)};
        chunk.series = rows_series_ids(rows, 1, &chunk.count);
        g_array_append_val(chunks, chunk);
    }
    return chunks;
}

/* Copies a chunk's entries, with an empty one for each deleted result, and returns how many samples that loses.
 * With no writer it only counts. */
static int64_t copy_entries(Db *db, int64_t project, const Chunk *chunk, Keep keep, ChunkWriter *to)
{
    g_autoptr(Rows) rows =
        db_query(db, "SELECT data FROM chunks WHERE project_id = ?1 AND id = ?2", project, chunk->id);
    size_t length = 0, lost = 0;
    const uint8_t *data = rows_next(rows) ? rows_bytes(rows, 0, &length) : NULL;
    ChunkReader reader = chunk_reader(data, length);
    for (size_t i = 0; i < chunk->count; i++)
        lost += chunk_copy(&reader, to, chunk->series[i] ? keep : KEEP_NOTHING);
    if (reader.in.failed)
        db_damaged(db, "a result's samples");
    return (int64_t)lost;
}

static void rewrite(Db *db, int64_t project, const Chunk *chunk, Keep keep)
{
    g_autoptr(GByteArray) data = g_byte_array_new();
    if (!copy_entries(db, project, chunk, keep, &(ChunkWriter){data}) && keep == KEEP_SUMMARY)
        return;
    g_autoptr(GByteArray) series = g_byte_array_new();
    pack_ids(series, chunk->series, chunk->count);
    db_exec(db, "UPDATE chunks SET series = ?3, data = ?4 WHERE project_id = ?1 AND id = ?2", project, chunk->id,
            db_bytes(series->data, series->len), db_bytes(data->data, data->len));
}

SampleCount samples_count(Db *db, int64_t project, int64_t run, Keep keep)
{
    SampleCount counted = {0};
    g_autoptr(GArray) chunks = list_chunks(db, project, run);
    for (guint i = 0; i < chunks->len; i++) {
        const Chunk *chunk = &g_array_index(chunks, Chunk, i);
        counted.samples += copy_entries(db, project, chunk, keep, NULL);
        g_autoptr(GArray) profiled = profiles_list(db, project, results_of(chunk));
        counted.profiles += profiled->len;
        for (size_t j = 0; keep == KEEP_NOTHING && j < chunk->count; j++)
            counted.results += chunk->series[j] != 0;
    }
    return counted;
}

void samples_drop(Db *db, int64_t project, int64_t run)
{
    g_autoptr(GArray) chunks = list_chunks(db, project, run);
    for (guint i = 0; i < chunks->len; i++) {
        rewrite(db, project, &g_array_index(chunks, Chunk, i), KEEP_SUMMARY);
        profiles_delete(db, project, results_of(&g_array_index(chunks, Chunk, i)));
    }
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
                if (chunk->series[j] != IDS(series)[k])
                    continue;
                changed = true;
                chunk->series[j] = 0;
                profiles_delete(db, project, (ResultRange){chunk->id + (int64_t)j, chunk->id + (int64_t)j});
            }
            has_others |= chunk->series[j] != 0;
        }
        if (changed)
            rewrite(db, project, chunk, KEEP_ALL);
    }
    return has_others;
}

void samples_set_series(Db *db, int64_t project, int64_t run, const int64_t *series)
{
    g_autoptr(GArray) chunks = list_chunks(db, project, run);
    for (guint i = 0; i < chunks->len; i++) {
        const Chunk *chunk = &g_array_index(chunks, Chunk, i);
        g_autoptr(GByteArray) packed = g_byte_array_new();
        pack_ids(packed, series + (chunk->id - run - 1), chunk->count);
        db_exec(db, "UPDATE chunks SET series = ?3 WHERE project_id = ?1 AND id = ?2", project, chunk->id,
                db_bytes(packed->data, packed->len));
    }
}

void samples_delete(Db *db, int64_t project, int64_t run)
{
    db_exec(db, "DELETE" OF_RUN, project, run);
    db_exec(db, "DELETE FROM profiles" WITHIN_RUN, project, run);
}
