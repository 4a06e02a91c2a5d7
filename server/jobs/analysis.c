/* The background job: analyses once posts pause, and looks for benchmarks that have stopped reporting. */
#include "analysis/changes/alerting.h"
#include "analysis/changes/catch_up.h"
#include "analysis/changes/families.h"
#include "jobs/jobs.h"
#include "store/history/analysis_queue.h"
#include "store/history/branches.h"

#define INTERVAL_MS 200
#define PAUSE_MS 150
#define LONGEST_WAIT_US (5 * G_USEC_PER_SEC)
#define SILENCE_CHECK_US (60 * G_USEC_PER_SEC) /* between looks for silence in all projects */
#define LIMIT_BRANCHES 100000

typedef struct {
    int64_t project;
    GPtrArray *alerts;
} Silences;

static void find_branch_silences(Db *db, const Project *project, const Branch *branch, GPtrArray *alerts)
{
    g_autoptr(Families) families = families_load(db, project->id, branch->id);
    families_mark_silent(db, project->id, branch->id, families);
    for (guint i = 0; i < families->items->len; i++) {
        const Family *family = &g_array_index(families->items, Family, i);
        g_autoptr(Alert) alert = family->silent ? alert_of_silence(project, branch->name, family->newest) : NULL;
        if (alert && !alert_exists(db, project->id, alert->key))
            g_ptr_array_add(alerts, g_steal_pointer(&alert));
    }
}

static bool find_silences(Db *db, void *context, GError **error)
{
    Silences *silences = context;
    g_ptr_array_set_size(silences->alerts, 0);
    g_autoptr(Project) project = project_load(db, silences->project);
    if (!project || analysis_queue_any(db, project->id)) /* results that await analysis would look missing */
        return true;
    g_autoptr(GPtrArray) branches = branches_list(db, project->id, NULL, 0, LIMIT_BRANCHES);
    for (guint i = 0; i < branches->len; i++) {
        const Branch *branch = branches->pdata[i];
        if (project_tracks(project, branch->name))
            find_branch_silences(db, project, branch, silences->alerts);
    }
    return true;
}

static bool write_silences(Db *db, void *context, GError **error)
{
    const Silences *silences = context;
    g_autoptr(Project) locked = project_lock_quietly(db, silences->project);
    for (guint i = 0; locked && i < silences->alerts->len; i++)
        alert_add(db, silences->project, silences->alerts->pdata[i]);
    return true;
}

static bool announce_silences(Store *store, int64_t project, GError **error)
{
    g_autoptr(GPtrArray) alerts = g_ptr_array_new_with_free_func((GDestroyNotify)alert_free);
    Silences silences = {project, alerts};
    return store_read(store, find_silences, &silences, error) &&
           (!alerts->len || store_write(store, write_silences, &silences, error));
}

typedef struct {
    bool all;
    GArray *ids;
} Due;

static bool list_due(Db *db, void *context, GError **error)
{
    Due *due = context;
    g_clear_pointer(&due->ids, g_array_unref);
    due->ids = due->all ? project_ids(db) : analysis_queue_projects(db);
    return true;
}

static bool run_once(const App *app, GError **error)
{
    static int64_t last_run, last_silence_check; /* the job has one thread */
    int64_t now = g_get_monotonic_time();
    if (last_run && store_quiet_ms(app->store) < PAUSE_MS && now - last_run < LONGEST_WAIT_US)
        return true;
    Due due = {.all = !last_silence_check || now - last_silence_check >= SILENCE_CHECK_US};
    bool listed = store_read(app->store, list_due, &due, error), ok = listed;
    g_autoptr(GArray) ids = due.ids;
    for (guint i = 0; listed && i < ids->len && !server_is_stopping(); i++)
        ok &= analysis_catch_up(app->store, IDS(ids)[i], ok ? error : NULL); /* one project holds up no other */
    if (listed)
        analysis_take_recent(ids);
    for (guint i = 0; listed && i < ids->len && !server_is_stopping(); i++)
        ok &= announce_silences(app->store, IDS(ids)[i], ok ? error : NULL);
    last_run = g_get_monotonic_time();
    last_silence_check = due.all ? last_run : last_silence_check;
    if (server_is_stopping())
        g_clear_error(error);
    return ok || server_is_stopping();
}

const Job analysis_job = {.name = "analysis", .interval_ms = INTERVAL_MS, .run = run_once};
