/* Joins history that was imported from another tool to the results that carry on from it.
 *
 * A series of nothing but imported runs takes the parameters and testbed, where it had none, of its successor: the
 * series of the same benchmark and metric that was posted in the usual way. It keeps its `variant`, so a later import
 * lands in it again. Where the two then differ in nothing, not even in hardware, they become one series. */
#include "store/intake/imported_series.h"
#include "store/db/driver.h"

#define NO_PARAMS "{}"
#define CI_TESTBED "ci"

/* The column series.moved_in. */
typedef enum { NOT_IMPORTED, IMPORTED, IMPORTED_WITHOUT_TESTBED } ImportMark;

typedef struct {
    Db *db;
    int64_t project, first_new;
    GHashTable *replaced; /* from (int64_t *) the id of a new series that was dropped to the id in its place */
} Joining;

static bool same_quantity(const Series *old, const Series *other)
{
    return g_str_equal(old->metric, other->metric) && g_str_equal(old->unit, other->unit);
}

/* History with no testbed of its own goes with CI if it can, since a first try on a laptop often comes before that. */
static const char *choose_testbed(const Series *old, const GPtrArray *candidates)
{
    const char *chosen = NULL;
    for (guint i = 0; i < candidates->len; i++) {
        const Series *other = candidates->pdata[i];
        if (!same_quantity(old, other))
            continue;
        if (g_str_equal(other->testbed, CI_TESTBED))
            return other->testbed;
        if (!chosen || g_str_equal(other->testbed, old->testbed))
            chosen = other->testbed;
    }
    return chosen;
}

static bool same_workload_and_hardware(const Series *old, const Series *other)
{
    return g_strcmp0(old->version, other->version) == 0 && g_strcmp0(old->cpu, other->cpu) == 0 &&
           g_strcmp0(old->arch, other->arch) == 0 && old->cores == other->cores;
}

/* NULL if there is none, or if several sets of parameters have an equal claim. */
static Series *choose_successor(const Series *old, const char *testbed, const GPtrArray *candidates)
{
    Series *alike = NULL, *other_params = NULL;
    bool is_ambiguous = false;
    for (guint i = 0; testbed && i < candidates->len; i++) {
        Series *other = candidates->pdata[i];
        if (!same_quantity(old, other) || !g_str_equal(other->testbed, testbed))
            continue;
        if (g_str_equal(other->params, old->params)) {
            alike = !alike || same_workload_and_hardware(old, other) ? other : alike;
        } else {
            is_ambiguous |= other_params && !g_str_equal(other->params, other_params->params);
            other_params = other;
        }
    }
    return alike ? alike : is_ambiguous ? NULL : other_params;
}

static bool holds_only_imported_runs(const Joining *joining, const Series *old)
{
    return old->id >= joining->first_new ||
           !db_scalar(joining->db,
                      "SELECT 1 FROM all_points p CROSS JOIN runs r WHERE p.project_id = ?1 AND p.series_id = ?2 "
                      "AND r.project_id = ?1 AND r.id = p.run_id AND r.imported = 0 LIMIT 1",
                      joining->project, old->id);
}

static void replace_series(Joining *joining, int64_t dropped, int64_t kept)
{
    if (dropped >= joining->first_new)
        db_exec(joining->db, "DELETE FROM series WHERE project_id = ?1 AND id = ?2", joining->project, dropped);
    else
        series_merge(joining->db, joining->project, dropped, kept);
    g_hash_table_insert(joining->replaced, g_memdup2(&dropped, sizeof dropped), g_memdup2(&kept, sizeof kept));
}

static void take_over(Joining *joining, const Series *old, Series *successor)
{
    size_t length = 0;
    g_autoptr(Rows) rows = db_query(joining->db, "SELECT variant FROM series WHERE project_id = ?1 AND id = ?2",
                                    joining->project, successor->id);
    const uint8_t *stored = rows_next(rows) ? rows_bytes(rows, 0, &length) : NULL;
    g_autofree uint8_t *variant = g_memdup2(stored, length);
    g_clear_pointer(&rows, rows_free);
    replace_series(joining, successor->id, old->id);
    db_exec(
        joining->db,
        "UPDATE series SET variant = ?3, moved_in = 0, archived = 0, provisional = 0 WHERE project_id = ?1 AND id = ?2",
        joining->project, old->id, db_bytes(variant, length));
    successor->id = old->id;
}

static void join(Joining *joining, const Series *old, Series *successor)
{
    bool is_named_alike = g_str_equal(old->params, successor->params) && g_str_equal(old->testbed, successor->testbed);
    if (is_named_alike || !holds_only_imported_runs(joining, old))
        return;
    db_exec(joining->db,
            "UPDATE series SET params = ?3, testbed = ?4, group_name = coalesce(?5, group_name), higher_is_better = ?6 "
            "WHERE project_id = ?1 AND id = ?2",
            joining->project, old->id, successor->params, successor->testbed, successor->group,
            successor->better == BETTER_HIGHER);
    if (!same_workload_and_hardware(old, successor))
        return;
    if (old->id >= joining->first_new)
        replace_series(joining, old->id, successor->id);
    else
        take_over(joining, old, successor);
}

static void join_benchmark(Joining *joining, const char *benchmark)
{
    g_autoptr(GPtrArray) olds = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) without_testbed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_params =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(Rows) rows =
        db_query(joining->db,
                 "SELECT s.moved_in, " SERIES_COLUMNS " FROM series s WHERE project_id = ?1 AND id IN "
                 "(SELECT id FROM series WHERE project_id = ?1 AND benchmark = ?2 AND merged_into IS NULL) "
                 "AND (moved_in > 0 OR provisional = 0) ORDER BY id",
                 joining->project, benchmark);
    while (rows_next(rows)) {
        Series *series = series_from_row(rows, 1);
        ImportMark mark = (ImportMark)rows_int(rows, 0);
        g_ptr_array_add(mark == NOT_IMPORTED ? others : olds, series);
        if (mark == IMPORTED_WITHOUT_TESTBED)
            g_hash_table_add(without_testbed, series);
        if (mark != NOT_IMPORTED)
            continue;
        if (!g_hash_table_contains(by_params, series->params))
            g_hash_table_insert(by_params, (char *)series->params, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_params, series->params), series);
    }
    for (guint i = 0; i < olds->len; i++) {
        const Series *old = olds->pdata[i];
        const GPtrArray *candidates =
            g_str_equal(old->params, NO_PARAMS) ? others : g_hash_table_lookup(by_params, old->params);
        if (!candidates)
            continue;
        const char *testbed =
            g_hash_table_contains(without_testbed, old) ? choose_testbed(old, candidates) : old->testbed;
        Series *successor = choose_successor(old, testbed, candidates);
        if (successor)
            join(joining, old, successor);
    }
}

void imported_series_join(Db *db, int64_t project, const Run *run, const Arrival *arrival, int64_t *ids)
{
    bool is_history = run->imported && !git_is_proposal(&run->git) && !run->git.dirty;
    if (!arrival->fresh->len || !(arrival->is_tracked || is_history))
        return;
    int64_t first_new = arrival->first_new ? arrival->first_new : INT64_MAX;
    g_autofree char *fresh = db_id_list(IDS(arrival->fresh), arrival->fresh->len);
    if (is_history)
        db_exec(db, "UPDATE series SET moved_in = ?3 WHERE project_id = ?1 AND id >= ?2", project, first_new,
                run->testbed ? IMPORTED : IMPORTED_WITHOUT_TESTBED);
    g_autoptr(GPtrArray) benchmarks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Rows) rows =
        db_query(db,
                 "SELECT DISTINCT n.benchmark FROM json_each(?2) j CROSS JOIN series n WHERE n.project_id = ?1 "
                 "AND n.id = CAST(j.value AS BIGINT) AND EXISTS "
                 "(SELECT 1 FROM series o WHERE o.project_id = ?1 AND o.benchmark = n.benchmark AND o.moved_in > 0)",
                 project, fresh);
    while (rows_next(rows))
        g_ptr_array_add(benchmarks, g_strdup(rows_text(rows, 0)));

    g_autoptr(GHashTable) replaced = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    Joining joining = {db, project, first_new, replaced};
    for (guint i = 0; i < benchmarks->len; i++)
        join_benchmark(&joining, benchmarks->pdata[i]);
    if (!g_hash_table_size(replaced))
        return;
    for (guint i = 0; i < run->results->len; i++) {
        const int64_t *kept = g_hash_table_lookup(replaced, &ids[i]);
        ids[i] = kept ? *kept : ids[i];
    }
    g_hash_table_remove_all(db->series_cache); /* no other connection has seen the dropped series */
}
