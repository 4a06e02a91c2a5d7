/* How each series stands on each branch. */
#include "store/findings/statuses.h"
#include "store/history/analysis_queue.h"

#define STANDING_COLUMNS                                                                                               \
    "t.position, t.time, t.result_id, t.summary, t.spark, t.noise, t.step_before, t.step_after, t.creep_ratio, "       \
    "t.creep_commit, t.creep_points, t.error, t.missed_budget, t.budget_told, t.patience, t.due, t.imported"
#define STANDING_COLUMN_COUNT 17

void standing_free(Standing *standing)
{
    if (!standing)
        return;
    g_free(standing->spark);
    g_free(standing->creep_commit);
    g_free(standing->error);
    g_free(standing->missed_budget);
    g_free(standing->series);
    g_free(standing);
}

static Standing *standing_from_row(Db *db, Rows *rows)
{
    Standing *standing = g_new(Standing, 1);
    *standing = (Standing){.place = {rows_int(rows, 0), rows_int(rows, 1), rows_int(rows, 2)},
                           .spark = g_strdup(rows_text(rows, 4)),
                           .noise = rows_real(rows, 5),
                           .step_before = rows_real(rows, 6),
                           .step_after = rows_real(rows, 7),
                           .creep_ratio = rows_real(rows, 8),
                           .creep_commit = g_strdup(rows_text(rows, 9)),
                           .creep_points = rows_int(rows, 10),
                           .error = g_strdup(rows_text(rows, 11)),
                           .missed_budget = g_strdup(rows_text(rows, 12)),
                           .budget_told = rows_int(rows, 13),
                           .patience = rows_int(rows, 14),
                           .due = rows_int(rows, 15),
                           .imported = rows_int(rows, 16)};
    size_t length;
    const uint8_t *summary = rows_bytes(rows, 3, &length);
    if (!digest_unpack(summary, length, &standing->digest))
        db_damaged(db, "a series' newest summary");
    return standing;
}

Standing *standing_load(Db *db, Track track)
{
    g_autoptr(Rows) rows = db_query(
        db, "SELECT " STANDING_COLUMNS " FROM standings t WHERE project_id = ?1 AND branch_id = ?2 AND series_id = ?3",
        track.project, track.branch, track.series);
    return rows_next(rows) ? standing_from_row(db, rows) : NULL;
}

void standing_save(Db *db, Track track, const Standing *standing)
{
    db_exec(db, "DELETE FROM standings WHERE project_id = ?1 AND branch_id = ?2 AND series_id = ?3", track.project,
            track.branch, track.series);
    if (!standing)
        return;
    g_autoptr(GByteArray) summary = g_byte_array_new();
    digest_pack(summary, &standing->digest);
    db_exec(db,
            "INSERT INTO standings VALUES "
            "(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20)",
            track.project, track.branch, track.series, standing->place.position, standing->place.time,
            standing->place.result, db_bytes(summary->data, summary->len), standing->spark, standing->noise,
            standing->step_before, standing->step_after, standing->creep_ratio, standing->creep_commit,
            standing->creep_points, standing->error, standing->missed_budget, standing->budget_told, standing->patience,
            standing->due, standing->imported);
}

GPtrArray *standings_list(Db *db, int64_t project, int64_t branch)
{
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)standing_free);
    g_autoptr(Rows) rows =
        db_query(db,
                 "SELECT " STANDING_COLUMNS ", b.muted, " SERIES_COLUMNS " FROM standings t CROSS JOIN series s "
                 "LEFT JOIN benchmark_settings b ON b.project_id = s.project_id AND b.benchmark = s.benchmark "
                 "WHERE t.project_id = ?1 AND t.branch_id = ?2 AND s.project_id = ?1 AND s.id = t.series_id "
                 "AND s.archived = 0 AND s.merged_into IS NULL ORDER BY t.series_id",
                 project, branch);
    while (rows_next(rows)) {
        Standing *standing = standing_from_row(db, rows);
        standing->muted = rows_int(rows, STANDING_COLUMN_COUNT);
        standing->series = series_from_row(rows, STANDING_COLUMN_COUNT + 1);
        g_ptr_array_add(list, standing);
    }
    return list;
}

/* Of results at one commit, those in trouble count first. */
#define FAMILY_NEWEST(trouble)                                                                                         \
    "SELECT CASE WHEN " trouble " THEN 1 ELSE 0 END AS troubled FROM series s CROSS JOIN standings t "                 \
    "WHERE s.project_id = ?1 AND s.benchmark = ?2 AND s.merged_into IS NULL AND s.params = ?3 AND s.metric = ?4 "      \
    "AND s.unit = ?5 AND s.testbed = ?6 AND s.archived = 0 AND t.project_id = ?1 AND t.branch_id = ?7 "                \
    "AND t.series_id = s.id ORDER BY t.position DESC, troubled DESC LIMIT 1"

static bool ask_of_family(Db *db, const char *query, Track track, const Series *series)
{
    return db_scalar(db, query, track.project, series->benchmark, series->params, series->metric, series->unit,
                     series->testbed, track.branch);
}

bool family_failure_is_told(Db *db, Track track, const Series *series)
{
    return ask_of_family(db, FAMILY_NEWEST("t.error IS NOT NULL AND t.imported = 0"), track, series);
}

bool family_budget_is_told(Db *db, Track track, const Series *series)
{
    return ask_of_family(db, FAMILY_NEWEST("t.budget_told = 1"), track, series);
}

static GArray *series_matching(Db *db, int64_t project, int64_t branch, const char *pattern)
{
    GArray *ids = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(Rows) rows =
        db_query(db,
                 "SELECT s.id, s.benchmark FROM standings t CROSS JOIN series s "
                 "WHERE t.project_id = ?1 AND t.branch_id = ?2 AND s.project_id = ?1 AND s.id = t.series_id",
                 project, branch);
    while (rows_next(rows)) {
        int64_t id = rows_int(rows, 0);
        if (g_pattern_match_simple(pattern, rows_text(rows, 1)))
            g_array_append_val(ids, id);
    }
    return ids;
}

void standings_queue(Db *db, int64_t project, const char *pattern)
{
    g_autoptr(GArray) branches = rows_to_ids(db_query(db, "SELECT id FROM branches WHERE project_id = ?1", project));
    for (guint i = 0; i < branches->len; i++) {
        int64_t branch = IDS(branches)[i];
        g_autoptr(GArray) ids = series_matching(db, project, branch, pattern);
        Stale newest = {.branch = branch, .low = INT64_MAX, .high = INT64_MAX, .series = IDS(ids), .count = ids->len};
        if (ids->len)
            stale_add(db, project, &newest);
    }
}

GArray *branch_newest_places(Db *db, int64_t project, int64_t branch, int64_t limit)
{
    GArray *places = g_array_new(false, false, sizeof(Place));
    g_autoptr(Rows) rows = db_query(db,
                                    "SELECT position, MAX(time) FROM runs WHERE project_id = ?1 AND branch_id = ?2 "
                                    "GROUP BY position ORDER BY position DESC LIMIT ?3",
                                    project, branch, limit);
    while (rows_next(rows)) {
        Place place = {.position = rows_int(rows, 0), .time = rows_int(rows, 1)};
        g_array_append_val(places, place);
    }
    return places;
}

int64_t analysis_newest_entry(Db *db, int64_t project)
{
    return db_scalar(db, "SELECT MAX(id) FROM stale WHERE project_id = ?1", project);
}

int64_t analysis_turn(Db *db, int64_t project)
{
    return db_scalar(db, "SELECT turn FROM analysis_turns WHERE project_id = ?1", project);
}

bool analysis_turn_take(Db *db, int64_t project, int64_t turn)
{
    if (analysis_turn(db, project) != turn)
        return false;
    db_exec(db, "INSERT INTO analysis_turns VALUES (?1, ?2) ON CONFLICT (project_id) DO UPDATE SET turn = ?2", project,
            turn + 1);
    return true;
}
