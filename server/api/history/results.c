/* One result, with its samples. */
#include "api/encode.h"
#include "api/request.h"
#include "core/model/document.h"
#include "core/model/failures.h"
#include "core/model/given_fields.h"
#include "core/model/slow_calls.h"
#include "core/report/csv_writer.h"
#include "core/stats/summarise.h"
#include "store/history/profiles.h"
#include <math.h>

/* As the CSV reader takes percentiles back: a column for each. A histogram has a bucket a row. */
static void given_csv(GString *out, const Result *result)
{
    const Given *given = &result->given;
    g_string_append(out, given->buckets ? "name,low,high" : "name");
    for (size_t i = 0; given->percentiles && i < given->length; i++)
        g_string_append_printf(out, ",p%.10g", given->percentiles[i].percentile);
    g_string_append(out, ",count,unit\n");
    for (size_t row = 0; row < (given->buckets ? given->length : 1); row++) {
        csv_text(out, result->benchmark);
        for (size_t i = 0; given->percentiles && i < given->length; i++)
            csv_number(out, given->percentiles[i].value);
        if (given->buckets) {
            csv_number(out, given->buckets[row].low);
            csv_number(out, given->buckets[row].high);
        }
        csv_number(out, given->buckets ? (double)bucket_calls(given, row) : given->count ? (double)given->count : NAN);
        csv_text(out, result->unit);
        csv_end_row(out);
    }
}

static bool samples_csv(Request *request, const Result *result, GError **error)
{
    g_autofree char *filename = g_strconcat(result->benchmark, ".csv", NULL);
    GString *out = reply_text(request, CSV_TYPE, filename);
    if (result->given.length) {
        given_csv(out, result);
        return true;
    }
    g_string_append(out, "name,value,unit\n");
    for (size_t i = 0; i < (result->samples ? result->n : isfinite(result->value)); i++) {
        csv_text(out, result->benchmark);
        csv_number(out, result->samples ? result->samples[i] : result->value);
        csv_text(out, result->unit);
        csv_end_row(out);
        if (!reply_spool(request, error))
            return false;
    }
    return true;
}

static void rates_encode(JsonWriter *out, const Result *result, const Summary *summary)
{
    double frames = is_time(result->unit) ? result->frames : NAN;
    json_number(out, "ms_per_frame", summary->p50.value / 1e6 / frames);
    json_number(out, "fps", frames * 1e9 / summary->p50.value);
    json_number(out, "fps_p99", frames * 1e9 / summary->p99.value);
}

static void causes_encode(JsonWriter *out, const Summary *summary)
{
    TailStory story = summary_tail_story(summary);
    summary_causes_encode(out, summary);
    json_number(out, "p99_undisturbed", summary_undisturbed_p99(summary));
    json_string(out, "tail_story", *story.text ? story.text : NULL);
}

static void profiled_encode(Request *request)
{
    json_begin_array(&request->out, "profiled");
    for (ProfileCalls calls = 0;
         calls < CALLS_COUNT && profile_exists(request->db, request->project_id, request->id, calls); calls++)
        json_string(&request->out, NULL, profile_calls_names[calls]);
    json_end_array(&request->out);
}

/* The run's metadata, under the result's own. */
static void metadata_encode(JsonWriter *out, const Run *run, const cJSON *metadata)
{
    json_begin_object(out, "metadata");
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    for (const cJSON *member = metadata ? metadata->child : NULL; member; member = member->next) {
        json_tree(out, member->string, member);
        g_hash_table_add(own, member->string);
    }
    for (const cJSON *member = run->metadata ? run->metadata->child : NULL; member; member = member->next)
        if (!g_hash_table_contains(own, member->string))
            json_tree(out, member->string, member);
    json_end_object(out);
}

static void details_encode(JsonWriter *out, const Result *result)
{
    json_string(out, "benchmark", result->benchmark);
    json_string(out, "unit", result->unit);
    json_number(out, "warmup", result->warmup < 0 ? NAN : result->warmup);
    json_string(out, "error", result->error);
    json_begin_object(out, "conditions");
    conditions_encode(out, &result->conditions);
    json_end_object(out);
    given_encode_details(out, &result->given);
    budgets_encode(out, "budget", result->budgets);
    failures_encode(out, result->failures);
}

static bool get_result(Request *request, GError **error)
{
    bool csv, with_samples = true;
    if (!query_wants_csv(request, &csv, error) || !query_bool(request, "samples", &with_samples, error))
        return false;
    Db *db = request->db;
    int64_t project = request->project_id, run_id = 0, series_id = 0;
    g_autoptr(Result) result = result_load(db, project, request->id, &run_id, &series_id);
    g_autoptr(Series) series = series_load(db, project, series_id);
    g_autoptr(RunRow) row = run_row_load(db, project, run_id);
    g_autoptr(Run) run = row ? run_row_header(db, row) : NULL;
    if (!result || !series || !run)
        return not_found(request, "result", error);
    series_name_result(series, result);
    if (csv)
        return samples_csv(request, result, error);

    const char *text = result->metadata ? result->metadata->valuestring : "{}";
    g_autoptr(cJSON) metadata = json_parse(text, strlen(text), JSON_UNBOUNDED, error);
    if (!metadata)
        return false;
    Point point = point_of(row, request->id, result);
    g_autoptr(Points) previous =
        points_before(db, (HistoryKey){project, series->id, row->place.branch}, point.place, 1);
    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    point_members(out, &point, result->unit);
    json_string(out, "branch", row->branch);
    details_encode(out, result);
    rates_encode(out, result, &point.digest.summary);
    causes_encode(out, &point.digest.summary);
    profiled_encode(request);
    advice_encode(out, "advice", point.digest.summary.doubts);
    metadata_encode(out, run, metadata);
    series_encode(out, "series", series);
    json_begin_object(out, "run_details");
    run_members(out, request->project_name, row);
    json_end_object(out);
    json_number(out, "previous", previous->count ? (double)previous->items[0].place.result : NAN);
    if (with_samples) {
        json_numbers(out, "samples", result->samples, result->samples ? result->n : 0);
        histogram_encode(out, &result->given);
        causes_write(out, &result->causes);
    }
    json_end_object(out);
    return true;
}

const Route result_routes[] = {
    {"GET", PROJECT_PATH "/results/{id}", ACCESS_READ, IN_READ, get_result, .cacheable = true},
    {0},
};
