/* Retention: its rules, what they would remove, and removing it. */
#include "store/admin/retention.h"
#include "core/json/fields.h"
#include "store/access/activity.h"
#include "store/admin/housekeeping.h"
#include "store/history/branches.h"
#include "store/history/samples.h"
#include "store/history/settings.h"

#define DAY_MS INT64_C(86400000)
#define SWEEP_INTERVAL_MS 3600000

Retention retention_load(Db *db, int64_t project)
{
    g_autoptr(Rows) rows =
        db_query(db, "SELECT branch_days, sample_days FROM retention WHERE project_id = ?1", project);
    return rows_next(rows) ? (Retention){(int)rows_int(rows, 0), (int)rows_int(rows, 1)} : (Retention){0};
}

void retention_save(Db *db, int64_t project, Retention rules)
{
    db_exec(db, "DELETE FROM retention WHERE project_id = ?1", project);
    if (rules.branch_days || rules.sample_days)
        db_exec(db, "INSERT INTO retention (project_id, branch_days, sample_days, next_sweep) VALUES (?1, ?2, ?3, ?4)",
                project, rules.branch_days, rules.sample_days, time_now());
}

typedef enum { KEEP_RUN, DROP_SAMPLES, DELETE_RUN } Action;

static int64_t cutoff(int days)
{
    return days ? time_now() - days * DAY_MS : INT64_MIN;
}

/* The set of protected branches, less those in `release`, which may be NULL. */
static GHashTable *spared_branches(Db *db, const Project *project, char **release)
{
    GHashTable *spared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) names = protected_branches(db, project);
    for (GStrv name = names; *name; name++)
        g_hash_table_add(spared, g_strdup(*name));
    for (; release && *release; release++)
        g_hash_table_remove(spared, *release);
    return spared;
}

static Action action_for(const Project *project, Retention rules, GHashTable *spared, const char *branch, int64_t time)
{
    if (g_str_has_prefix(branch, REPLACED_PREFIX)) /* they last as long as the branch's other runs */
        branch += strlen(REPLACED_PREFIX);
    if (time < cutoff(rules.branch_days) && !g_hash_table_contains(spared, branch) && !project_tracks(project, branch))
        return DELETE_RUN;
    return time < cutoff(rules.sample_days) ? DROP_SAMPLES : KEEP_RUN;
}

typedef struct {
    int64_t run;
    Action action;
    const char *branch;
} Due;

/* The runs that the rules have yet to deal with. Their branches are named only with `names`, which owns the text. */
static GArray *list_due(Db *db, const Project *project, Retention rules, char **release, GStringChunk *names)
{
    g_autoptr(GHashTable) spared = spared_branches(db, project, release);
    GArray *list = g_array_new(false, false, sizeof(Due));
    g_autoptr(Rows) rows =
        db_query(db,
                 "SELECT r.id, b.name, r.time, t.id FROM runs r CROSS JOIN branches b "
                 "LEFT JOIN thinned_runs t ON t.project_id = ?1 AND t.id = r.id "
                 "WHERE r.project_id = ?1 AND r.time < ?2 AND b.project_id = ?1 AND b.id = r.branch_id ORDER BY r.id",
                 project->id, MAX(cutoff(rules.branch_days), cutoff(rules.sample_days)));
    while (rows_next(rows)) {
        Due due = {rows_int(rows, 0), action_for(project, rules, spared, rows_text(rows, 1), rows_int(rows, 2))};
        due.branch = names ? g_string_chunk_insert_const(names, rows_text(rows, 1)) : NULL;
        if (due.action == DELETE_RUN || (due.action == DROP_SAMPLES && rows_is_null(rows, 3)))
            g_array_append_val(list, due);
    }
    return list;
}

static int by_name(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static GStrv sorted_names(GHashTable *set)
{
    guint count;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(set, &count);
    qsort((void *)names, count, sizeof *names, by_name);
    return g_strdupv(names);
}

RetentionPreview retention_preview(Db *db, const Project *project, Retention rules, char **release)
{
    RetentionPreview preview = {0};
    g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
    g_autoptr(GHashTable) deleted = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) thinned = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) list = list_due(db, project, rules, release, names);
    for (guint i = 0; i < list->len; i++) {
        Due due = g_array_index(list, Due, i);
        SampleCount counted =
            samples_count(db, project->id, due.run, due.action == DELETE_RUN ? KEEP_NOTHING : KEEP_SUMMARY);
        bool is_thinned = due.action == DROP_SAMPLES && (counted.samples || counted.profiles);
        if (is_thinned || due.action == DELETE_RUN)
            g_hash_table_add(is_thinned ? thinned : deleted, (char *)due.branch);
        preview.runs += due.action == DELETE_RUN;
        preview.results += counted.results;
        preview.thinned_runs += is_thinned;
        preview.samples += counted.samples;
        preview.profiles += counted.profiles;
    }
    preview.branches = sorted_names(deleted);
    preview.thinned_branches = sorted_names(thinned);
    return preview;
}

typedef struct {
    guint looked_at;
    int64_t deleted, thinned;
} Progress;

typedef struct {
    int64_t project, due_time; /* the next_sweep that was found due */
    GArray *due;
    Progress done, reached; /* before and after the step under way */
    char *origin;           /* of its entry in the activity log */
} Sweep;

/* Finds the next project after sweep->project, or sets that to 0. */
static bool plan_sweep(Db *db, void *context, GError **error)
{
    Sweep *sweep = context;
    g_autoptr(Rows) rows = db_query(db,
                                    "SELECT project_id, next_sweep FROM retention WHERE project_id > ?1 "
                                    "AND next_sweep <= ?2 ORDER BY project_id LIMIT 1",
                                    sweep->project, time_now());
    g_autoptr(Project) project = rows_next(rows) ? project_load(db, rows_int(rows, 0)) : NULL;
    g_clear_pointer(&sweep->due, g_array_unref);
    *sweep = (Sweep){0};
    if (project)
        *sweep =
            (Sweep){project->id, rows_int(rows, 1), list_due(db, project, retention_load(db, project->id), NULL, NULL)};
    return true;
}

/* A sweep has one entry, which each of its steps brings up to date. */
static void log_progress(Db *db, const Sweep *sweep)
{
    if (sweep->reached.deleted == sweep->done.deleted && sweep->reached.thinned == sweep->done.thinned)
        return;
    JsonWriter out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "deleted_runs", sweep->reached.deleted);
    json_int(&out, "thinned_runs", sweep->reached.thinned);
    json_end_object(&out);
    g_autofree char *after = json_finish(&out);
    Activity entry = {.time = time_now(),
                      .origin = sweep->origin,
                      .action = "retention.applied",
                      .who = "The server",
                      .after = after};
    if (!activity_add(db, sweep->project, &entry))
        activity_update(db, sweep->project, &entry);
}

/* Gives whether the run lost anything. */
static bool thin_run(Db *db, int64_t project, int64_t run)
{
    if (!db_change(db, "INSERT INTO thinned_runs (project_id, id) VALUES (?1, ?2) ON CONFLICT DO NOTHING", project,
                   run))
        return false;
    SampleCount lost = samples_count(db, project, run, KEEP_SUMMARY);
    samples_drop(db, project, run);
    return lost.samples || lost.profiles;
}

/* Each run is judged again under the lock, since the rules or the tracked branches may have changed since the plan. */
static bool sweep_step(Db *db, void *context, GError **error)
{
    Sweep *sweep = context;
    int64_t deadline = g_get_monotonic_time() + STEP_US;
    g_autoptr(Project) project = (sweep->due->len ? project_lock : project_lock_quietly)(db, sweep->project);
    Retention rules = retention_load(db, sweep->project);
    g_autoptr(GHashTable) spared = project ? spared_branches(db, project, NULL) : NULL;
    for (sweep->reached = sweep->done; project && sweep->reached.looked_at < sweep->due->len;) {
        g_autoptr(RunRow) row =
            run_row_load(db, project->id, g_array_index(sweep->due, Due, sweep->reached.looked_at++).run);
        Action action = row ? action_for(project, rules, spared, row->branch, row->place.time) : KEEP_RUN;
        if (action == DELETE_RUN)
            run_delete(db, row);
        sweep->reached.deleted += action == DELETE_RUN;
        sweep->reached.thinned += action == DROP_SAMPLES && thin_run(db, project->id, row->place.id);
        if (g_get_monotonic_time() > deadline)
            break;
    }
    log_progress(db, sweep);
    if (sweep->reached.looked_at == sweep->due->len)
        db_exec(db, "UPDATE retention SET next_sweep = ?3 WHERE project_id = ?1 AND next_sweep = ?2", sweep->project,
                sweep->due_time, time_now() + SWEEP_INTERVAL_MS);
    return true;
}

static bool sweep_project(Store *store, Sweep *sweep, bool (*stopping)(void), GError **error)
{
    g_autofree char *origin = g_uuid_string_random();
    sweep->origin = origin;
    do {
        if (!store_write(store, sweep_step, sweep, error))
            return false;
        sweep->done = sweep->reached;
    } while (sweep->done.looked_at < sweep->due->len && !stopping());
    return true;
}

bool retention_sweep(Store *store, bool (*stopping)(void), GError **error)
{
    Sweep sweep = {0};
    bool ok = true, planned = true;
    while (!stopping() && (planned = store_read(store, plan_sweep, &sweep, ok ? error : NULL)) && sweep.project)
        ok &= sweep_project(store, &sweep, stopping, ok ? error : NULL); /* one project holds up no other */
    g_clear_pointer(&sweep.due, g_array_unref);
    return ok && planned;
}
