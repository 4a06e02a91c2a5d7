/* Works off the analysis queue. A round merges many entries, so a burst of posts is analysed once a series.
 * Findings are computed in a read transaction and written in batches, and the entries go only after the last batch.
 * Analysis can be repeated without effect, so a crash or another server doing the same work does no harm. */
#include "analysis/changes/catch_up.h"
#include "analysis/changes/series_analysis.h"
#include "base/stopping.h"
#include "store/findings/budgets.h"
#include "store/history/analysis_queue.h"
#include <pthread.h>

#define FIRST_ENTRIES 8
#define MOST_ENTRIES 4096
#define ROUND_SERIES (1 << 20) /* about how many ids a round's entries may hold */
#define BATCH_SERIES 512
#define BATCH_US 200000
#define LOCKS 16
#define MOST_RECENT 64 /* any others wait for the job's next look at all projects */

typedef struct {
    int64_t project_id;
    GArray *works;      /* of Work, in the order of their histories */
    int64_t last_entry; /* 0 when the queue is empty */
    int64_t awaited; /* the newest entry when the call began, so that steady ingest cannot hold the caller for ever */
    bool met_merge;  /* a merged series queued the one that took it over, so another round is due */
    Suites *suites;  /* of the round under way */

    /* The batch under way. */
    guint done;
    Project *project;
    int64_t version;
    GPtrArray *analyses;
    bool written;
} Round;

/* Only spares one server from doing the same work twice; findings_version keeps it right. */
static pthread_mutex_t locks[LOCKS] = {[0 ... LOCKS - 1] = PTHREAD_MUTEX_INITIALIZER};

static pthread_mutex_t recent_lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t recent[MOST_RECENT];
static size_t recent_count;

static bool contains(const int64_t *ids, size_t count, int64_t id)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

static void note_recent(int64_t project)
{
    pthread_mutex_lock(&recent_lock);
    if (recent_count < MOST_RECENT && !contains(recent, recent_count, project))
        recent[recent_count++] = project;
    pthread_mutex_unlock(&recent_lock);
}

void analysis_take_recent(GArray *projects)
{
    pthread_mutex_lock(&recent_lock);
    for (; recent_count > 0; recent_count--)
        if (!contains(IDS(projects), projects->len, recent[recent_count - 1]))
            g_array_append_val(projects, recent[recent_count - 1]);
    pthread_mutex_unlock(&recent_lock);
}

static guint history_hash(const void *key)
{
    const HistoryKey *history = key;
    return (guint)(history->series * 1000003 + history->branch);
}

static gboolean same_history(const void *one, const void *other)
{
    const HistoryKey *a = one, *b = other;
    return a->series == b->series && a->branch == b->branch;
}

static int by_history(const void *one, const void *other)
{
    const HistoryKey *a = &((const Work *)one)->history, *b = &((const Work *)other)->history;
    int64_t order = a->series != b->series ? a->series - b->series : a->branch - b->branch;
    return (order > 0) - (order < 0);
}

static void merge_entry(GHashTable *works, int64_t project, const QueuedStretch *entry)
{
    for (size_t i = 0; i < entry->count; i++) {
        HistoryKey history = {project, entry->series[i], entry->branch};
        if (!history.series)
            continue;
        Work *work = g_hash_table_lookup(works, &history);
        if (!work) {
            work = g_memdup2(&(Work){.history = history, .low = entry->low, .high = entry->high}, sizeof *work);
            g_hash_table_insert(works, &work->history, work);
        }
        work->low = MIN(work->low, entry->low);
        work->high = MAX(work->high, entry->high);
        work->rewritten |= !entry->run;
        work->arrivals += entry->run != 0;
        work->first_run = work->first_run ? work->first_run : entry->run;
        work->last_run = MAX(work->last_run, entry->run);
    }
}

/* Reads more and more of the queue for as long as it fits in memory. */
static GPtrArray *read_entries(Db *db, Round *round)
{
    for (int64_t limit = FIRST_ENTRIES;; limit *= 8) {
        GPtrArray *entries = analysis_queue_list(db, round->project_id, limit);
        size_t ids = 0;
        for (guint i = 0; i < entries->len; i++)
            ids += ((const QueuedStretch *)entries->pdata[i])->count;
        if (entries->len < limit || limit >= MOST_ENTRIES || ids * 8 > ROUND_SERIES)
            return entries;
        g_ptr_array_unref(entries);
    }
}

static bool plan_round(Db *db, void *context, GError **error)
{
    Round *round = context;
    g_autoptr(GPtrArray) entries = read_entries(db, round);
    g_autoptr(GHashTable) works = g_hash_table_new_full(history_hash, same_history, NULL, g_free);
    round->awaited = round->awaited ? round->awaited : analysis_newest_entry(db, round->project_id);
    round->last_entry = 0;
    for (guint i = 0; i < entries->len; i++) {
        merge_entry(works, round->project_id, entries->pdata[i]);
        round->last_entry = ((const QueuedStretch *)entries->pdata[i])->id;
    }
    g_array_set_size(round->works, 0);
    GHashTableIter iterator;
    void *work;
    for (g_hash_table_iter_init(&iterator, works); g_hash_table_iter_next(&iterator, NULL, &work);)
        g_array_append_vals(round->works, work, 1);
    g_array_sort(round->works, by_history);
    return true;
}

static bool compute_batch(Db *db, void *context, GError **error)
{
    Round *round = context;
    g_ptr_array_set_size(round->analyses, 0);
    g_clear_pointer(&round->project, project_free);
    round->project = project_load(db, round->project_id);
    if (!round->project)
        return fail(error, ERROR_NOT_FOUND, "the project has been deleted");
    round->version = findings_version(db, round->project_id);
    g_autoptr(GPtrArray) budgets = budgets_list(db, round->project_id);
    int64_t deadline = g_get_monotonic_time() + BATCH_US;
    for (guint i = round->done; i < round->works->len && round->analyses->len < BATCH_SERIES; i++) {
        const Work *work = &g_array_index(round->works, Work, i);
        SeriesAnalysis *analysis = series_analyse(db, round->suites, round->project, work, budgets);
        g_ptr_array_add(round->analyses, analysis);
        round->met_merge |= analysis->series && analysis->series->id != work->history.series;
        db_let_go(db);
        if (g_get_monotonic_time() > deadline)
            break;
    }
    return true;
}

static bool write_batch(Db *db, void *context, GError **error)
{
    Round *round = context;
    g_autoptr(Project) locked = project_lock_quietly(db, round->project_id);
    round->written = locked && findings_version_advance(db, round->project_id, round->version);
    if (!round->written)
        return true;
    for (guint i = 0; i < round->analyses->len; i++)
        series_analysis_save(db, round->analyses->pdata[i]);
    if (round->done + round->analyses->len == round->works->len) {
        announce_suite_steps(db, locked);
        analysis_queue_remove(db, round->project_id, round->last_entry);
    }
    return true;
}

/* For a batch whose findings went out of date meanwhile. Without the lock, that could go on as long as a sweep does. */
static bool redo_batch_under_lock(Db *db, void *context, GError **error)
{
    const Round *round = context;
    project_free(project_lock_quietly(db, round->project_id));
    return compute_batch(db, context, error) && write_batch(db, context, error);
}

static bool run_round(Store *store, Round *round, GError **error)
{
    if (!store_read(store, plan_round, round, error))
        return false;
    g_autoptr(Suites) suites = suites_new();
    round->suites = suites;
    for (round->done = 0; round->last_entry;) {
        if (server_is_stopping())
            return fail(error, ERROR_UNAVAILABLE, "the server is stopping");
        if (!store_read(store, compute_batch, round, error) || !store_write(store, write_batch, round, error) ||
            (!round->written && !store_write(store, redo_batch_under_lock, round, error)))
            return false;
        round->done += round->analyses->len;
        if (round->done == round->works->len) {
            note_recent(round->project_id);
            break;
        }
    }
    return true;
}

/* Works off the entries that are in the queue now. */
static bool run_rounds(Store *store, Round *round, GError **error)
{
    round->awaited = 0;
    do {
        if (!run_round(store, round, error))
            return false;
    } while (round->last_entry && round->last_entry < round->awaited);
    return true;
}

bool analysis_catch_up(Store *store, int64_t project, GError **error)
{
    g_autoptr(GArray) works = g_array_new(false, false, sizeof(Work));
    g_autoptr(GPtrArray) analyses = g_ptr_array_new_with_free_func((GDestroyNotify)series_analysis_free);
    Round round = {.project_id = project, .works = works, .analyses = analyses};
    pthread_mutex_t *lock = &locks[(uint64_t)project % LOCKS];
    pthread_mutex_lock(lock);
    bool ok = run_rounds(store, &round, error) && (!round.met_merge || run_rounds(store, &round, error));
    pthread_mutex_unlock(lock);
    g_clear_pointer(&round.project, project_free);
    return ok;
}
