/* Retention's routes, and the job that applies it. */
#include "api/retention.h"
#include "api/request.h"
#include "jobs.h"
#include "store/tables.h"
#include <math.h>

#define MOST_DAYS 36500

void retention_encode(JsonWriter *out, const char *key, Retention rules)
{
    json_begin_object(out, key);
    json_number(out, "branch_days", rules.branch_days ? (double)rules.branch_days : NAN);
    json_number(out, "sample_days", rules.sample_days ? (double)rules.sample_days : NAN);
    json_end_object(out);
}

static bool read_rules(cJSON *body, Retention *rules, GError **error)
{
    *rules = (Retention){0};
    return field_int(body, "branch_days", 1, MOST_DAYS, &rules->branch_days, error) &&
           field_int(body, "sample_days", 1, MOST_DAYS, &rules->sample_days, error) && fields_all_read(body, error);
}

static bool get_retention(Request *request, GError **error)
{
    retention_encode(&request->out, NULL, retention_load(request->db, request->project->id));
    return true;
}

static bool put_retention(Request *request, GError **error)
{
    Retention rules;
    if (!read_rules(request->body, &rules, error))
        return false;
    retention_save(request->db, request->project->id, rules);
    return get_retention(request, error);
}

static bool preview_retention(Request *request, GError **error)
{
    Retention rules;
    if (!read_rules(request->body, &rules, error))
        return false;
    Loss loss = retention_preview(request->db, request->project, rules);
    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_int(out, "runs", loss.runs);
    json_int(out, "results", loss.results);
    json_int(out, "thinned_runs", loss.thinned_runs);
    json_int(out, "samples", loss.samples);
    json_strings(out, "branches", loss.branches);
    json_end_object(out);
    g_strfreev(loss.branches);
    return true;
}

const Route retention_routes[] = {
    {"GET", PROJECT_PATH "/retention", ACCESS_READ, IN_READ, get_retention},
    {"PUT", PROJECT_PATH "/retention", ACCESS_ADMIN, IN_WRITE, put_retention, .takes_object = true},
    {"POST", PROJECT_PATH "/retention/preview", ACCESS_ADMIN, IN_READ, preview_retention, .takes_object = true},
    {0},
};

static bool take_turn(const App *app, GError **error)
{
    return projects_purge(app->store, jobs_stopping, error) && retention_sweep(app->store, jobs_stopping, error);
}

const Job retention_job = {.name = "retention", .interval_ms = 1000, .run = take_turn};
