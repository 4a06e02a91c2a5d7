/* Routes that exclude, archive, rename and delete. */
#include "store/admin/housekeeping.h"
#include "api/encode.h"
#include "api/request.h"
#include "base/stopping.h"
#include "core/base/limits.h"
#include "store/admin/tables.h"

static bool change_run(Request *request, GError **error)
{
    g_autofree char *reason = NULL;
    if (!json_get(request->body, "excluded"))
        return fail(error, ERROR_INVALID, "excluded: is required: a reason, or null to bring the run back");
    if (!field_name(request->body, "excluded", LIMIT_TEXT_BYTES, &reason, error) ||
        !fields_all_read(request->body, error))
        return false;
    g_autoptr(RunRow) row = run_row_load(request->db, request->project_id, request->id);
    if (!row)
        return not_found(request, "run", error);
    run_set_excluded(request->db, row, reason);
    g_free(row->excluded);
    row->excluded = g_steal_pointer(&reason);
    json_begin_object(&request->out, NULL);
    run_members(&request->out, request->project_name, row);
    json_end_object(&request->out);
    return true;
}

static bool delete_run(Request *request, GError **error)
{
    g_autoptr(RunRow) row = run_row_load(request->db, request->project_id, request->id);
    if (!row)
        return not_found(request, "run", error);
    run_delete(request->db, row);
    return true;
}

static bool change_series(Request *request, GError **error)
{
    g_autoptr(Series) series = series_load(request->db, request->project_id, request->id);
    if (!series)
        return not_found(request, "series", error);
    if (!field_bool(request->body, "archived", &series->archived, error) || !fields_all_read(request->body, error))
        return false;
    series_set_archived(request->db, request->project_id, series->id, series->archived);
    series_encode(&request->out, NULL, series);
    return true;
}

typedef struct {
    const Request *request;
    bool done;
} Deletion;

/* The id of a merged series is refused: it would take the other series' results too. */
static bool delete_some_results(Db *db, void *context, GError **error)
{
    Deletion *deletion = context;
    const Request *request = deletion->request;
    project_free(project_lock(db, request->project_id));
    g_autoptr(Series) series = series_load(db, request->project_id, request->id);
    if (!series)
        return not_found(request, "series", error);
    if (series->id != request->id)
        return fail(error, ERROR_CONFLICT, "id: this series was merged into series %" G_GINT64_FORMAT, series->id);
    deletion->done = series_delete_step(db, request->project_id, series->id);
    return true;
}

static bool delete_series(Request *request, GError **error)
{
    for (Deletion deletion = {request}; !deletion.done;) {
        if (server_is_stopping())
            return fail(error, ERROR_UNAVAILABLE, "the server is stopping; send this again to delete the rest");
        if (!store_write(request->app->store, delete_some_results, &deletion, error))
            return false;
    }
    return true;
}

static bool rename_benchmark(Request *request, GError **error)
{
    g_autofree char *from = NULL;
    g_autofree char *to = NULL;
    bool merge = false;
    if (!field_name(request->body, "from", LIMIT_NAME_BYTES, &from, error) ||
        !field_name(request->body, "to", LIMIT_NAME_BYTES, &to, error) ||
        !field_bool(request->body, "merge", &merge, error) || !fields_all_read(request->body, error))
        return false;
    if (!from || !to)
        return fail(error, ERROR_INVALID, "%s: is required", from ? "to" : "from");
    Renaming done;
    if (!benchmark_rename(request->db, request->project_id, from, to, merge, &done, error))
        return false;
    json_begin_object(&request->out, NULL);
    json_int(&request->out, "renamed", done.renamed);
    json_int(&request->out, "merged", done.merged);
    json_end_object(&request->out);
    return true;
}

static bool remove_project(Db *db, void *project, GError **error)
{
    project_free(project_lock(db, *(int64_t *)project));
    project_delete(db, *(int64_t *)project);
    return true;
}

/* The project is gone after the first write. If the purge is cut short, the retention job finishes it. */
static bool delete_project(Request *request, GError **error)
{
    if (!store_write(request->app->store, remove_project, &request->project_id, error))
        return false;
    projects_purge(request->app->store, server_is_stopping, NULL);
    return true;
}

const Route housekeeping_routes[] = {
    {"PATCH", PROJECT_PATH "/runs/{id}", ACCESS_WRITE, IN_WRITE, change_run, .takes_object = true},
    {"DELETE", PROJECT_PATH "/runs/{id}", ACCESS_ADMIN, IN_WRITE, delete_run},
    {"PATCH", PROJECT_PATH "/series/{id}", ACCESS_WRITE, IN_WRITE, change_series, .takes_object = true},
    {"DELETE", PROJECT_PATH "/series/{id}", ACCESS_ADMIN, NO_TRANSACTION, delete_series},
    {"POST", PROJECT_PATH "/renames", ACCESS_WRITE, IN_WRITE, rename_benchmark, .takes_object = true},
    {"DELETE", PROJECT_PATH, ACCESS_ADMIN, NO_TRANSACTION, delete_project},
    {0},
};
