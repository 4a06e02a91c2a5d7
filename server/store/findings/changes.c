/* Stored changes and their triage. */
#include "store/findings/changes.h"

#define STATE "COALESCE(c.state, CASE WHEN c.came_back = 1 THEN 'fixed' ELSE 'open' END)"
#define TRIAGED "CASE WHEN COALESCE(c.state, c.note, c.link) IS NULL THEN 0 ELSE 1 END"
#define CHANGE_COLUMNS                                                                                                 \
    "c.id, c.group_id, c.branch_id, c.statistic, c.position, c.time, c.result_id, c.commit_hash, c.previous_result, "  \
    "c.previous_commit, c.near_low, c.near_high, c.level_before, c.level_after, c.unmeasured, c.differences, "         \
    "c.picture, c.visible, c.told, c.came_back, " TRIAGED ", " STATE ", c.note, c.link, c.confirmed, c.marked_fixed"
#define CHANGE_COLUMN_COUNT 26
#define SELECT_VISIBLE                                                                                                 \
    "SELECT " CHANGE_COLUMNS ", " SERIES_COLUMNS " FROM changes c CROSS JOIN series s WHERE c.project_id = ?1 "        \
    "AND s.project_id = ?1 AND s.id = c.series_id AND s.merged_into IS NULL AND c.visible = 1 "
/* change_is_listed, for a visible change of the table `t`. */
#define LISTED(t)                                                                                                      \
    "(COALESCE(" t ".state, " t ".note, " t ".link) IS NOT NULL OR NOT COALESCE(" t ".commit_hash = " t                \
    ".previous_commit, FALSE)) "
#define FILTER                                                                                                         \
    "AND c.branch_id = ?2 AND s.archived = 0 AND (?3 = '' OR " STATE " = ?3) AND (?4 = '' OR s.benchmark = ?4) "       \
    "AND (c.position, c.id) < (?5, ?6) AND " LISTED("c")
#define NEWEST_FIRST "ORDER BY c.position DESC, c.id DESC LIMIT ?7"
#define GROUP_MEMBERS                                                                                                  \
    "FROM changes m CROSS JOIN series o WHERE m.project_id = ?1 AND o.project_id = ?1 AND o.id = m.series_id "         \
    "AND m.visible = 1 AND o.archived = 0 AND " LISTED("m")

void change_free(Change *change)
{
    if (!change)
        return;
    void *owned[] = {change->commit,  change->previous_commit, change->differences,
                     change->picture, change->state,           change->note,
                     change->link,    change->series};
    for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
        g_free(owned[i]);
    g_free(change);
}

int changes_by_place(const void *one, const void *other)
{
    Place a = (*(Change *const *)one)->place, b = (*(Change *const *)other)->place;
    return place_precedes(b, a) - place_precedes(a, b);
}

static Change *change_from_row(Rows *rows, bool with_series)
{
    Change *change = g_new(Change, 1);
    *change = (Change){.id = rows_int(rows, 0),
                       .group = rows_int(rows, 1),
                       .branch = rows_int(rows, 2),
                       .statistic = CLAMP(rows_int(rows, 3), STATISTIC_P50, STATISTIC_P99),
                       .place = {rows_int(rows, 4), rows_int(rows, 5), rows_int(rows, 6)},
                       .commit = g_strdup(rows_text(rows, 7)),
                       .previous_result = rows_int(rows, 8),
                       .previous_commit = g_strdup(rows_text(rows, 9)),
                       .near_low = rows_int(rows, 10),
                       .near_high = rows_int(rows, 11),
                       .before = rows_real(rows, 12),
                       .after = rows_real(rows, 13),
                       .unmeasured = rows_int(rows, 14),
                       .differences = g_strdup(rows_text(rows, 15)),
                       .picture = g_strdup(rows_text(rows, 16)),
                       .visible = rows_int(rows, 17),
                       .announced = rows_int(rows, 18),
                       .came_back = rows_int(rows, 19),
                       .triaged = rows_int(rows, 20),
                       .state = g_strdup(rows_text(rows, 21)),
                       .note = g_strdup(rows_text(rows, 22)),
                       .link = g_strdup(rows_text(rows, 23)),
                       .confirmed = rows_int(rows, 24),
                       .marked_fixed = rows_int(rows, 25),
                       .series = with_series ? series_from_row(rows, CHANGE_COLUMN_COUNT) : NULL};
    return change;
}

static GPtrArray *read_changes(Rows *rows, bool with_series)
{
    GPtrArray *changes = g_ptr_array_new_with_free_func((GDestroyNotify)change_free);
    while (rows_next(rows))
        g_ptr_array_add(changes, change_from_row(rows, with_series));
    rows_free(rows);
    return changes;
}

Change *change_load(Db *db, int64_t project, int64_t id)
{
    g_autoptr(Rows) rows = db_query(db, SELECT_VISIBLE "AND c.id = ?2", project, id);
    return rows_next(rows) ? change_from_row(rows, true) : NULL;
}

GPtrArray *changes_list(Db *db, int64_t project, const ChangeFilter *filter)
{
    static const char of_series[] = SELECT_VISIBLE FILTER "AND c.series_id = ?8 " NEWEST_FIRST;
    static const char of_branch[] =
        SELECT_VISIBLE FILTER "AND NOT EXISTS (SELECT 1 FROM benchmark_settings b "
                              "WHERE b.project_id = ?1 AND b.benchmark = s.benchmark AND b.muted = 1 AND b.muted = ?8) "
                              "AND NOT EXISTS (SELECT 1 " GROUP_MEMBERS
                              "AND m.group_id = c.group_id AND (m.position, m.id) < (c.position, c.id)) " NEWEST_FIRST;
    Rows *rows = db_query(db, filter->series ? of_series : of_branch, project, filter->branch,
                          filter->state ? filter->state : "", filter->benchmark ? filter->benchmark : "",
                          filter->before_id ? filter->before_position : INT64_MAX, filter->before_id, filter->limit,
                          filter->series ? filter->series : filter->unmuted);
    return read_changes(rows, true);
}

GStrv change_hardware(Db *db, int64_t project, const Change *change)
{
    return rows_to_strings(
        db_query(db, "SELECT DISTINCT o.cpu " GROUP_MEMBERS "AND m.group_id = ?2 AND o.cpu IS NOT NULL ORDER BY o.cpu",
                 project, change->group));
}

void change_triage(Db *db, int64_t project, int64_t group, const char *state, const char *note, const char *link)
{
    int64_t marked_fixed = g_strcmp0(state, "fixed") == 0 ? project_take_ids(db, project, 1) : 0;
    db_exec(db,
            "UPDATE changes SET state = COALESCE(?3, state), note = ?4, link = ?5, "
            "marked_fixed = CASE WHEN ?3 IS NULL THEN marked_fixed ELSE ?6 END WHERE project_id = ?1 AND group_id = ?2",
            project, group, state, note, link, marked_fixed);
}

GPtrArray *changes_of_history(Db *db, HistoryKey history)
{
    return read_changes(db_query(db,
                                 "SELECT " CHANGE_COLUMNS " FROM changes c WHERE project_id = ?1 AND series_id = ?2 "
                                 "AND branch_id = ?3 ORDER BY " TRIAGED " DESC, c.visible DESC, c.id",
                                 history.project, history.series, history.branch),
                        false);
}

/* The same change on another CPU model of the testbed, in a group that this series has not joined yet; or 0. */
static int64_t find_sibling(Db *db, HistoryKey history, const Series *series, const Change *change)
{
    return db_scalar(db,
                     "SELECT c.id FROM series s CROSS JOIN changes c WHERE s.project_id = ?1 AND s.benchmark = ?2 "
                     "AND s.merged_into IS NULL AND s.params = ?3 AND s.metric = ?4 AND s.unit = ?5 AND s.testbed = ?6 "
                     "AND s.id <> ?7 AND c.project_id = ?1 AND c.series_id = s.id AND c.branch_id = ?8 "
                     "AND c.near_low + 0 < ?10 AND c.near_high > ?9 "
                     "AND CASE WHEN c.level_after > c.level_before THEN 1 ELSE 0 END = ?11 "
                     "AND NOT EXISTS (SELECT 1 FROM changes m WHERE m.project_id = ?1 AND m.group_id = c.group_id "
                     "AND m.series_id + 0 = ?7) ORDER BY ABS(c.statistic - ?12), c.id LIMIT 1",
                     history.project, series->benchmark, series->params, series->metric, series->unit, series->testbed,
                     history.series, history.branch, change->near_low, change->near_high,
                     change->after > change->before, (int)change->statistic);
}

static int64_t insert_change(Db *db, HistoryKey history, const Series *series, const Change *change)
{
    int64_t id = project_take_ids(db, history.project, 1), sibling = find_sibling(db, history, series, change);
    db_exec(
        db,
        "INSERT INTO changes VALUES (?1, ?2, ?2, ?3, ?4, 0, 0, 0, 0, NULL, 0, NULL, 0, 0, 0, 0, 0, '', '', 0, 0, 0, "
        "NULL, NULL, NULL, 1, 0)",
        history.project, id, history.series, history.branch);
    if (sibling)
        db_exec(db,
                "UPDATE changes SET (group_id, state, note, link, marked_fixed) = (SELECT m.group_id, m.state, m.note, "
                "m.link, m.marked_fixed FROM changes m WHERE m.project_id = ?1 AND m.id = ?3) "
                "WHERE project_id = ?1 AND id = ?2",
                history.project, id, sibling);
    return id;
}

Change change_save(Db *db, HistoryKey history, const Series *series, const Change *change)
{
    int64_t id = change->id ? change->id : insert_change(db, history, series, change);
    /* A change that was triaged while analysis ran stays visible. One that comes back is no longer open. */
    db_exec(db,
            "UPDATE changes SET statistic = ?3, position = ?4, time = ?5, result_id = ?6, commit_hash = ?7, "
            "previous_result = ?8, previous_commit = ?9, near_low = ?10, near_high = ?11, level_before = ?12, "
            "level_after = ?13, unmeasured = ?14, differences = ?15, picture = ?16, "
            "visible = CASE WHEN visible = 1 AND ?20 = 0 AND COALESCE(state, note, link) IS NOT NULL THEN 1 "
            "ELSE ?17 END, told = ?18, came_back = ?19, confirmed = ?21, "
            "state = CASE WHEN state = 'open' AND came_back < ?19 THEN NULL ELSE state END "
            "WHERE project_id = ?1 AND id = ?2",
            history.project, id, (int)change->statistic, change->place.position, change->place.time,
            change->place.result, change->commit, change->previous_result, change->previous_commit, change->near_low,
            change->near_high, change->before, change->after, change->unmeasured, change->differences, change->picture,
            change->visible, change->announced, change->came_back, change->triaged, change->confirmed);
    if (change->to_reopen)
        db_exec(db,
                "UPDATE changes SET state = 'open', marked_fixed = 0 "
                "WHERE project_id = ?1 AND group_id = ?2 AND marked_fixed = ?3",
                history.project, change->group, change->marked_fixed);
    if (change->id)
        return (Change){.id = id, .group = change->group, .triaged = change->triaged};
    g_autoptr(Rows) rows = db_query(db, "SELECT group_id, " TRIAGED " FROM changes c WHERE project_id = ?1 AND id = ?2",
                                    history.project, id);
    return rows_next(rows) ? (Change){.id = id, .group = rows_int(rows, 0), .triaged = rows_int(rows, 1)} : (Change){0};
}

void changes_hand_over(Db *db, HistoryKey history, int64_t heir)
{
    if (heir)
        db_exec(db, "UPDATE changes SET series_id = ?4 WHERE project_id = ?1 AND series_id = ?2 AND branch_id = ?3",
                history.project, history.series, history.branch, heir);
    else
        db_exec(db, "DELETE FROM changes WHERE project_id = ?1 AND series_id = ?2 AND branch_id = ?3", history.project,
                history.series, history.branch);
}
