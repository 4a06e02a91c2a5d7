/* Finds in a project what an export's lines describe. */
#include "api/admin/import_lookup.h"
#include "core/base/limits.h"
#include "store/access/activity.h"
#include "store/admin/transfer.h"
#include "store/history/branches.h"
#include <float.h>

bool line_find_series(Db *db, int64_t project, const cJSON *members, Series **found, GError **error)
{
    const cJSON *object = json_get(members, "series");
    g_autoptr(cJSON) hardware = json_copy(json_get(object, "hardware"));
    cJSON *params = json_get(object, "params");
    if (params)
        json_sort(params);
    g_autofree char *params_text = json_print(params);
    Series like = {.benchmark = json_get_string(object, "benchmark"),
                   .metric = json_get_string(object, "metric"),
                   .unit = json_get_string(object, "unit"),
                   .testbed = json_get_string(object, "testbed"),
                   .params = params_text,
                   .version = json_get_string(object, "version"),
                   .cpu = json_get_string(hardware, "cpu"),
                   .arch = json_get_string(hardware, "arch")};
    if (!require(like.benchmark, "series.benchmark", error) ||
        !field_int(hardware, "cores", 0, LIMIT_COUNT, &like.cores, error))
        return false;
    *found = series_load(db, project, transfer_find_series(db, project, &like));
    return true;
}

static bool read_place(cJSON *members, Change *change, GError **error)
{
    int statistic = 0;
    bool ok = field_choice(members, "statistic", statistic_names, &statistic, error) &&
              field_name(members, "commit", LIMIT_LABEL_BYTES, &change->commit, error) &&
              field_name(members, "previous_commit", LIMIT_LABEL_BYTES, &change->previous_commit, error) &&
              field_time(members, "time", &change->place.time, error) && require(change->place.time, "time", error) &&
              field_number(members, "before", -DBL_MAX, DBL_MAX, &change->before, error) &&
              field_number(members, "after", -DBL_MAX, DBL_MAX, &change->after, error);
    change->statistic = (Statistic)statistic;
    return ok;
}

/* Gives a change the place and neighbours that its point has here. */
static void place_change(Db *db, HistoryKey history, Change *change)
{
    change->place = transfer_find_place(db, history, change->commit, change->place.time);
    g_autoptr(Points) before = points_before(db, history, change->place, 2);
    g_autoptr(Points) after = points_after(db, history, change->place, 1);
    change->previous_result = before->count ? before->items[before->count - 1].place.result : 0;
    change->near_low = (before->count ? before->items[0].place : change->place).position;
    change->near_high = (after->count ? after->items[0].place : change->place).position;
}

/* Analysis may have found it already, or an earlier import may have brought it. */
static Change *find_same_change(GPtrArray *changes, const Change *change)
{
    for (guint i = 0; i < changes->len; i++) {
        Change *own = changes->pdata[i];
        if (own->statistic == change->statistic && (own->after > own->before) == (change->after > change->before) &&
            own->near_low <= change->place.position && change->place.position <= own->near_high &&
            (own->near_low < own->near_high || own->place.time == change->place.time))
            return g_ptr_array_steal_index(changes, i);
    }
    return NULL;
}

bool line_find_change(Db *db, cJSON *members, HistoryKey *history, Change *change, Change **own, GError **error)
{
    const char *branch = json_get_string(members, "branch");
    if (!require(branch, "branch", error) || !read_place(members, change, error) ||
        !line_find_series(db, history->project, members, &change->series, error))
        return false;
    history->series = change->series ? change->series->id : 0;
    history->branch = branch_find(db, history->project, branch);
    if (!history->series || !history->branch)
        return true;
    place_change(db, *history, change);
    g_autoptr(GPtrArray) changes = changes_of_history(db, *history);
    *own = find_same_change(changes, change);
    return true;
}

/* A state may list every protected branch, so its only limit is the line's. */
static bool read_state(cJSON *members, const char *key, char **text, GError **error)
{
    g_autoptr(cJSON) state = NULL;
    bool ok = field_object(members, key, LIMIT_BODY_BYTES, &state, error);
    *text = state ? json_print(state) : NULL;
    return ok;
}

bool line_add_activity(Db *db, int64_t project, cJSON *members, bool *is_new, GError **error)
{
    g_autoptr(Activity) entry = g_new0(Activity, 1);
    g_autoptr(Change) change = g_new0(Change, 1);
    g_autoptr(Change) own = NULL;
    g_autoptr(cJSON) place = NULL;
    g_autofree char *run = NULL;
    if (!field_name(members, "origin", LIMIT_LABEL_BYTES, &entry->origin, error) ||
        !field_time(members, "time", &entry->time, error) ||
        !field_name(members, "action", LIMIT_LABEL_BYTES, &entry->action, error) ||
        !field_text(members, "who", LIMIT_LABEL_BYTES, &entry->who, error) ||
        !field_text(members, "email", LIMIT_LABEL_BYTES, &entry->email, error) ||
        !field_text(members, "subject", LIMIT_LABEL_BYTES, &entry->subject, error) ||
        !field_text(members, "token", LIMIT_LABEL_BYTES, &entry->token, error) ||
        !field_text(members, "benchmark", LIMIT_NAME_BYTES, &entry->benchmark, error) ||
        !read_state(members, "before", &entry->before, error) || !read_state(members, "after", &entry->after, error) ||
        !field_name(members, "run_origin", LIMIT_LABEL_BYTES, &run, error) ||
        !field_object(members, "change", LIMIT_METADATA_BYTES, &place, error) || !fields_all_read(members, error) ||
        !require(entry->origin, "origin", error) || !require(entry->time, "time", error) ||
        !require(entry->action, "action", error) || !require(entry->who, "who", error))
        return false;
    if (place && !line_find_change(db, place, &(HistoryKey){project}, change, &own, error))
        return g_prefix_error(error, "change."), false;
    entry->change = own ? own->id : 0;
    entry->run = run ? run_of_origin(db, project, run) : 0;
    entry->imported = true;
    *is_new = activity_add(db, project, entry);
    return true;
}
