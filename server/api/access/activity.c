/* The activity log's entries and routes. */
#include "api/access/activity.h"
#include "api/access.h"
#include "core/base/secrets.h"
#include "store/history/series.h"
#include <stdlib.h>

bool activity_check_route(const Route *route, GError **error)
{
    return route->logs || route->transaction == IN_READ || g_str_equal(route->method, "GET") ||
           fail(error, ERROR_INTERNAL, "path: this route may write, and its row does not say what it logs");
}

void activity_draft_clear(ActivityDraft *draft)
{
    json_writer_clear(&draft->before);
    json_writer_clear(&draft->after);
    g_free(draft->benchmark);
    *draft = (ActivityDraft){0};
}

/* An entry cannot be edited, so it keeps no token, webhook secret or URL's password that was pasted into a note. */
static void mask_texts(cJSON *node, const GRegex *ours)
{
    for (cJSON *child = node->child; child; child = child->next)
        mask_texts(child, ours);
    if (!cJSON_IsString(node))
        return;
    char *masked = secrets_mask(&(Secrets){0}, node->valuestring, 0);
    g_autofree char *text = g_regex_replace_literal(ours, masked ? masked : "", -1, 0, SECRET_MASK, 0, NULL);
    free(masked);
    cJSON_SetValuestring(node, text);
}

static char *without_secrets(const char *json)
{
    g_autoptr(cJSON) tree = json ? json_parse(json, strlen(json), JSON_UNBOUNDED, NULL) : NULL;
    if (!tree)
        return NULL;
    g_autoptr(GRegex) ours = g_regex_new(TOKEN_PREFIX "[0-9a-f]{64}|whsec_[A-Za-z0-9+/]{43}=", 0, 0, NULL);
    mask_texts(tree, ours);
    return json_print(tree);
}

void activity_record(Request *request, Db *db)
{
    ActivityDraft *draft = &request->activity;
    g_autofree char *before = draft->before.length ? json_finish(&draft->before) : NULL;
    g_autofree char *after = draft->after.length ? json_finish(&draft->after) : NULL;
    draft->is_recorded = true;
    if (draft->is_part || draft->changed_nothing || (before && after && g_str_equal(before, after)))
        return;
    g_autofree char *safe_before = without_secrets(before);
    g_autofree char *safe_after = without_secrets(after);
    Caller *caller = &request->caller;
    const Person *person = caller->person;
    Activity entry = {.time = time_now(),
                      .action = (char *)request->route->logs,
                      .who = person ? person->name : caller->grant.name,
                      .email = person ? person->email : NULL,
                      .subject = person ? person->subject : NULL,
                      .token = caller_is_in_person(caller) ? NULL : caller->grant.name,
                      .benchmark = draft->benchmark,
                      .change = draft->change,
                      .run = draft->run,
                      .before = safe_before,
                      .after = safe_after};
    activity_add(db, request->project ? request->project->id : 0, &entry);
}

void activity_members(JsonWriter *out, const Activity *entry, Access reader)
{
    bool is_member = reader >= ACCESS_READ;
    json_time(out, "time", entry->time);
    json_string(out, "action", entry->action);
    json_string(out, "who", is_member ? entry->who : NULL);
    json_string(out, "email", is_member ? entry->email : NULL);
    json_string(out, "subject", reader == ACCESS_ADMIN ? entry->subject : NULL);
    json_string(out, "token", is_member ? entry->token : NULL);
    json_string(out, "benchmark", entry->benchmark);
    json_raw(out, "before", entry->before);
    json_raw(out, "after", entry->after);
}

void activity_last_triage(Request *request, const char *key, int64_t change)
{
    ActivityFilter filter = {.change = change, .limit = 1};
    g_autoptr(GPtrArray) entries = activity_list(request->db, request->project->id, &filter);
    if (!entries->len)
        return;
    const Activity *entry = entries->pdata[0];
    JsonWriter *out = &request->out;
    json_begin_object(out, key);
    json_string(out, "who", access_granted(request, request->project) >= ACCESS_READ ? entry->who : NULL);
    json_time(out, "time", entry->time);
    json_end_object(out);
}

static void write_link(JsonWriter *out, const char *key, int64_t id)
{
    if (id)
        json_int(out, key, id);
    else
        json_raw(out, key, NULL);
}

static bool list_activity(Request *request, GError **error)
{
    Page page;
    Access reader = access_granted(request, request->project);
    ActivityFilter filter = {.with_access = reader == ACCESS_ADMIN};
    if (!query_page(request, &page, error) || !query_int(request, "change", 1, INT64_MAX, &filter.change, error) ||
        !query_int(request, "run", 1, INT64_MAX, &filter.run, error))
        return false;
    const char *name = query_text(request, "benchmark");
    if (!!name + !!filter.change + !!filter.run > 1)
        return fail(error, ERROR_INVALID, "query: give only one of benchmark, change and run");
    g_autofree char *benchmark = name ? benchmark_resolve(request->db, request->project_id, name) : NULL;
    filter.benchmark = benchmark;
    filter.before_time = page.cursor[0];
    filter.before_id = page.cursor[1];
    filter.limit = page.limit + 1;
    g_autoptr(GPtrArray) entries = activity_list(request->db, request->project_id, &filter);
    JsonWriter *out = &request->out;
    for (const Activity *entry; (entry = page_step(request, &page, "activity", entries, 2));) {
        json_begin_object(out, NULL);
        activity_members(out, entry, reader);
        write_link(out, "change", entry->change);
        write_link(out, "series", entry->series);
        write_link(out, "run", entry->run);
        json_bool(out, "imported", entry->imported);
        json_end_object(out);
        page.cursor[0] = entry->time;
        page.cursor[1] = entry->id;
    }
    return true;
}

const Route activity_routes[] = {
    {"GET", PROJECT_PATH "/activity", ACCESS_READ, IN_READ, list_activity},
    {"GET", "/api/v1/activity", ACCESS_ADMIN, IN_READ, list_activity},
    {0},
};
