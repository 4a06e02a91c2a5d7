/* Renaming and merging benchmarks. */
#include "store/benchmark_settings.h"
#include "store/housekeeping.h"
#include "store/stale.h"

/* Analysis hands the changes over, with their triage, when it finds that the queued series has been merged. */
static void merge_series(Db *db, int64_t project, int64_t old, int64_t heir)
{
    stale_add_series(db, project, &old, 1);
    db_exec(db, "UPDATE points SET series_id = ?3 WHERE project_id = ?1 AND series_id = ?2", project, old, heir);
    db_exec(db,
            "UPDATE series SET archived = archived * (SELECT o.archived FROM series o WHERE o.project_id = ?1 AND o.id "
            "= ?2) "
            "WHERE project_id = ?1 AND id = ?3",
            project, old, heir);
    db_exec(db, "UPDATE series SET merged_into = ?3 WHERE project_id = ?1 AND id = ?2", project, old, heir);
}

static int64_t find_twin(Db *db, int64_t project, int64_t series, const char *benchmark)
{
    return db_scalar(db,
                     "SELECT t.id FROM series s CROSS JOIN series t WHERE s.project_id = ?1 AND s.id = ?2 "
                     "AND t.project_id = ?1 AND t.benchmark = ?3 AND t.variant = s.variant AND t.merged_into IS NULL",
                     project, series, benchmark);
}

static void move_series(Db *db, int64_t project, const GPtrArray *list, const char *to, Renaming *done)
{
    points_settle(db);
    for (guint i = 0; i < list->len; i++) {
        int64_t id = ((const Series *)list->pdata[i])->id, twin = find_twin(db, project, id, to);
        if (twin)
            merge_series(db, project, id, twin);
        else
            db_exec(db, "UPDATE series SET benchmark = ?3 WHERE project_id = ?1 AND id = ?2", project, id, to);
        stale_add_series(db, project, twin ? &twin : &id, 1);
        *(twin ? &done->merged : &done->renamed) += 1;
    }
    /* merged_into stays one level deep. */
    db_exec(db,
            "UPDATE series SET merged_into = coalesce((SELECT h.merged_into FROM series h WHERE h.project_id = ?1 "
            "AND h.id = series.merged_into), merged_into) WHERE project_id = ?1 AND merged_into IS NOT NULL",
            project);
}

static void move_aliases(Db *db, int64_t project, const char *from, const char *to)
{
    db_exec(db, "DELETE FROM benchmark_aliases WHERE project_id = ?1 AND alias = ?2", project, to);
    db_exec(db, "UPDATE benchmark_aliases SET benchmark = ?3 WHERE project_id = ?1 AND benchmark = ?2", project, from,
            to);
    db_exec(db, "INSERT INTO benchmark_aliases (project_id, alias, benchmark) VALUES (?1, ?2, ?3)", project, from, to);
}

bool benchmark_rename(Db *db, int64_t project, const char *from, const char *to, Renaming *done, GError **error)
{
    *done = (Renaming){0};
    g_autofree char *from_now = benchmark_resolve(db, project, from);
    g_autofree char *to_now = benchmark_resolve(db, project, to);
    g_autoptr(GPtrArray) list =
        series_list(db, project, &(SeriesFilter){.benchmark = from, .with_archived = true, .limit = INT64_MAX});
    if (!list->len)
        return fail(error, ERROR_NOT_FOUND, "from: there is no benchmark '%s'", from);
    if (g_str_equal(from_now, to))
        return true;
    if (!g_str_equal(from_now, from))
        return fail(error, ERROR_CONFLICT, "from: '%s' is an old name of '%s'; rename that", from, from_now);
    if (!g_str_equal(to_now, to) && !g_str_equal(to_now, from))
        return fail(error, ERROR_CONFLICT, "to: '%s' is an old name of '%s'; to merge the two, give that", to, to_now);

    move_series(db, project, list, to, done);
    move_aliases(db, project, from, to);
    benchmark_setting_rename(db, project, from, to);
    project_forget_series(db, project);
    return true;
}
