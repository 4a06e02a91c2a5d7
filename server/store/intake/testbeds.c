/* What a testbed or a run has measured, and moving a run to another testbed. */
#include "store/intake/testbeds.h"
#include "core/base/text.h"
#include "store/history/analysis_queue.h"
#include "store/history/samples.h"

bool testbed_has_benchmarks(Db *db, int64_t project, const char *testbed, const Run *run)
{
    JsonWriter out = {0};
    json_begin_array(&out, NULL);
    for (guint i = 0; i < run->results->len; i++)
        json_string(&out, NULL, ((const Result *)run->results->pdata[i])->benchmark);
    json_end_array(&out);
    g_autofree char *names = json_finish(&out);
    return db_scalar(
        db,
        "SELECT 1 FROM json_each(?3) j WHERE EXISTS (SELECT 1 FROM series s WHERE s.project_id = ?1 "
        "AND s.testbed = ?2 AND s.id IN (SELECT n.id FROM series n WHERE n.project_id = ?1 "
        "AND n.merged_into IS NULL AND n.benchmark = coalesce((SELECT a.benchmark FROM benchmark_aliases a "
        "WHERE a.project_id = ?1 AND a.alias = j.value), j.value))) LIMIT 1",
        project, testbed, names);
}

/* `aliases` leads from old names to new ones, and may be NULL. */
static GHashTable *labels_of(const Run *run, GHashTable *aliases)
{
    GHashTable *labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < run->results->len; i++) {
        const Result *result = run->results->pdata[i];
        const char *name = aliases ? g_hash_table_lookup(aliases, result->benchmark) : NULL;
        g_hash_table_add(labels, benchmark_label(name ? name : result->benchmark, result->params, result->metric));
    }
    return labels;
}

static gboolean is_in(void *label, void *unused, void *labels)
{
    return g_hash_table_contains(labels, label);
}

bool runs_share_benchmark(const Run *one, const Run *other)
{
    g_autoptr(GHashTable) first = labels_of(one, NULL);
    g_autoptr(GHashTable) second = labels_of(other, NULL);
    return g_hash_table_find(first, is_in, second);
}

static gboolean is_labelled(void *id, void *series, void *labels)
{
    g_autofree char *label = series_label(series);
    return g_hash_table_contains(labels, label);
}

bool run_shares_benchmark(Db *db, int64_t project, int64_t stored, const Run *run)
{
    g_autoptr(GHashTable) aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(Rows) rows =
        db_query(db, "SELECT alias, benchmark FROM benchmark_aliases WHERE project_id = ?1", project);
    while (rows_next(rows))
        g_hash_table_insert(aliases, g_strdup(rows_text(rows, 0)), g_strdup(rows_text(rows, 1)));
    g_autoptr(GHashTable) labels = labels_of(run, aliases);
    g_autoptr(GArray) ids = run_series(db, project, stored);
    g_autoptr(GHashTable) series = series_load_many(db, project, IDS(ids), ids->len);
    return g_hash_table_find(series, is_labelled, labels);
}

void run_move_to_testbed(Db *db, const Project *project, int64_t id, const char *testbed)
{
    g_autoptr(StoredRun) stored = run_load_summaries(db, project->id, id);
    if (!stored || g_str_equal(stored->row->testbed, testbed))
        return;
    const RunPlace *place = &stored->row->place;
    g_autoptr(GArray) before = run_series(db, project->id, id);
    g_autoptr(GArray) after = g_array_copy(before);
    g_autofree int64_t *found = g_new(int64_t, stored->ids->len);
    text_set(&stored->run->testbed, testbed);
    Arrival arrival = {.is_restored = true, .is_tracked = project_tracks(project, stored->row->branch)};
    series_resolve(db, project, stored->run, &arrival, found);
    for (guint i = 0; i < stored->ids->len; i++) {
        int64_t result = IDS(stored->ids)[i], *series = &IDS(after)[result - id - 1];
        point_set_series(db, place, result, *series, found[i]);
        *series = found[i];
    }
    samples_set_series(db, project->id, id, IDS(after));
    db_exec(db, "UPDATE runs SET testbed = ?3 WHERE project_id = ?1 AND id = ?2", project->id, id, testbed);
    run_leave_histories(db, place, before);
    run_queue_analysis(db, place, after);
    for (guint i = 0; i < before->len; i++)
        if (IDS(before)[i] != IDS(after)[i] && !points_next_branch(db, project->id, IDS(before)[i], 0))
            series_merge(db, project->id, IDS(before)[i], IDS(after)[i]);
}
