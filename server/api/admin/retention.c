/* Retention's routes. */
#include "api/admin/retention.h"
#include "api/request.h"
#include "core/base/limits.h"
#include "store/history/settings.h"
#include <math.h>

static void rules_members(JsonWriter *out, Retention rules)
{
    json_number(out, "branch_days", rules.branch_days ? (double)rules.branch_days : NAN);
    json_number(out, "sample_days", rules.sample_days ? (double)rules.sample_days : NAN);
}

void retention_encode(JsonWriter *out, const char *key, Retention rules)
{
    json_begin_object(out, key);
    rules_members(out, rules);
    json_end_object(out);
}

/* A member that is left out keeps its value, and null turns the rule off. */
static bool read_days(cJSON *body, const char *key, int *days, GError **error)
{
    if (json_get(body, key))
        *days = 0;
    return field_int(body, key, 1, LIMIT_DAYS, days, error);
}

static bool read_rules(Request *request, Retention *rules, GStrv *release, GError **error)
{
    cJSON *body = request->body;
    if (!read_days(body, "branch_days", &rules->branch_days, error) ||
        !read_days(body, "sample_days", &rules->sample_days, error) ||
        !field_names(body, "release", LIMIT_LIST, LIMIT_NAME_BYTES, release, error) || !fields_all_read(body, error))
        return false;
    const Project *project = request->project;
    for (GStrv name = *release; name && *name; name++) {
        if (project_tracks(project, *name))
            return fail(error, ERROR_CONFLICT, "release: '%s' is the default branch or tracked; change that first",
                        *name);
        if (protection_of(request->db, project->id, *name) == PROTECTION_NONE)
            return fail(error, ERROR_NOT_FOUND, "release: there is no protected branch '%s'", *name);
    }
    return true;
}

static bool get_retention(Request *request, GError **error)
{
    retention_encode(&request->out, NULL, retention_load(request->db, request->project->id));
    return true;
}

static void retention_state(const Request *request, JsonWriter *out)
{
    g_auto(GStrv) protected_names = protected_branches(request->db, request->project);
    json_begin_object(out, NULL);
    rules_members(out, retention_load(request->db, request->project->id));
    json_strings(out, "protected_branches", protected_names);
    json_end_object(out);
}

static bool save_rules(Request *request, Retention rules, GError **error)
{
    g_auto(GStrv) release = NULL;
    if (!read_rules(request, &rules, &release, error))
        return false;
    retention_state(request, &request->activity.before);
    for (GStrv name = release; name && *name; name++)
        protection_set(request->db, request->project->id, *name, PROTECTION_RELEASED);
    retention_save(request->db, request->project->id, rules);
    retention_state(request, &request->activity.after);
    return get_retention(request, error);
}

static bool put_retention(Request *request, GError **error)
{
    return save_rules(request, (Retention){0}, error);
}

static bool patch_retention(Request *request, GError **error)
{
    return save_rules(request, retention_load(request->db, request->project->id), error);
}

static bool preview_retention(Request *request, GError **error)
{
    Retention rules = {0};
    g_auto(GStrv) release = NULL;
    if (!read_rules(request, &rules, &release, error))
        return false;
    RetentionPreview preview = retention_preview(request->db, request->project, rules, release);
    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_int(out, "runs", preview.runs);
    json_int(out, "results", preview.results);
    json_int(out, "thinned_runs", preview.thinned_runs);
    json_int(out, "samples", preview.samples);
    json_int(out, "profiles", preview.profiles);
    json_strings(out, "branches", preview.branches);
    json_strings(out, "thinned_branches", preview.thinned_branches);
    json_end_object(out);
    g_strfreev(preview.branches);
    g_strfreev(preview.thinned_branches);
    return true;
}

const Route retention_routes[] = {
    {"GET", PROJECT_PATH "/retention", ACCESS_READ, IN_READ, get_retention},
    {"PUT", PROJECT_PATH "/retention", ACCESS_ADMIN, IN_WRITE, put_retention, .logs = "retention.changed",
     .takes_object = true},
    {"PATCH", PROJECT_PATH "/retention", ACCESS_ADMIN, IN_WRITE, patch_retention, .logs = "retention.changed",
     .takes_object = true},
    {"POST", PROJECT_PATH "/retention/preview", ACCESS_ADMIN, IN_READ, preview_retention, .takes_object = true},
    {0},
};
