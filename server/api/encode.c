/* The JSON and CSV forms that several routes share. */
#include "api/encode.h"
#include "api/request.h"
#include "core/model/document.h"
#include "core/report/csv_writer.h"
#include <math.h>

static void series_members(JsonWriter *out, const Series *series)
{
    json_int(out, "id", series->id);
    json_string(out, "benchmark", series->benchmark);
    json_raw(out, "params", series->params);
    json_string(out, "metric", series->metric);
    json_string(out, "unit", series->unit);
    json_string(out, "version", series->version);
    json_string(out, "testbed", series->testbed);
    json_begin_object(out, "hardware");
    json_string(out, "cpu", series->cpu);
    json_string(out, "arch", series->arch);
    json_number(out, "cores", series->cores ? series->cores : NAN);
    json_end_object(out);
    json_string(out, "group", series->group);
    json_raw(out, "tags", series->tags);
    json_string(out, "better", better_names[series->better]);
    json_bool(out, "archived", series->archived);
}

void series_encode(JsonWriter *out, const char *key, const Series *series)
{
    json_begin_object(out, key);
    series_members(out, series);
    json_end_object(out);
}

void point_members(JsonWriter *out, const Point *point)
{
    json_int(out, "result", point->place.result);
    json_int(out, "run", point->run);
    json_string(out, "commit", point->commit);
    json_time(out, "time", point->place.time);
    summary_encode(out, &point->digest.summary);
    json_int(out, "frames", point->digest.frames);
    if (point->digest.failed)
        json_bool(out, "failed", true);
    if (point->digest.preliminary)
        json_bool(out, "preliminary", true);
    if (point->digest.overridden)
        json_bool(out, "overridden", true);
}

void run_members(JsonWriter *out, const char *project, const RunRow *row)
{
    g_autofree char *url = page_path(project, "runs", row->place.id);
    json_int(out, "id", row->place.id);
    json_string(out, "url", url);
    json_string(out, "branch", row->branch);
    json_string(out, "commit", row->commit);
    json_time(out, "time", row->place.time);
    json_string(out, "testbed", row->testbed);
    json_int(out, "result_count", row->result_count);
    json_string(out, "excluded", row->excluded);
    g_autoptr(cJSON) header = json_parse(row->header, strlen(row->header), JSON_UNBOUNDED, NULL);
    for (const cJSON *member = header ? header->child : NULL; member; member = member->next)
        if (!g_str_equal(member->string, "time") && !g_str_equal(member->string, "testbed"))
            json_tree(out, member->string, member);
}

static void doubt_encode(JsonWriter *out, const DoubtText *doubt)
{
    json_begin_object(out, NULL);
    json_string(out, "name", doubt->name);
    json_string(out, "meaning", doubt->meaning);
    json_string(out, "advice", doubt->advice);
    json_bool(out, "quiet", doubt->quiet);
    json_end_object(out);
}

void advice_encode(JsonWriter *out, const char *key, unsigned bits)
{
    json_begin_array(out, key);
    for (const DoubtText *doubt = doubt_texts; doubt->name; doubt++)
        if (bits & doubt->bit)
            doubt_encode(out, doubt);
    json_end_array(out);
}

Point point_of(const RunRow *row, int64_t id, const Result *result)
{
    return (Point){.place = {row->place.position, row->place.time, id},
                   .run = row->place.id,
                   .digest = digest_of(result),
                   .commit = row->commit};
}

void point_csv(GString *out, const Point *point)
{
    const Summary *summary = &point->digest.summary;
    char time[TIME_TEXT_SIZE];
    time_text(time, point->place.time);
    csv_number(out, (double)point->place.result);
    csv_number(out, (double)point->run);
    csv_text(out, point->commit);
    csv_text(out, time);
    csv_number(out, (double)summary->n);
    csv_text(out, sample_kind_name(summary->kind));
    csv_number(out, point->digest.frames);
    for (const SummaryFigure *figure = summary_figures; figure->name; figure++)
        csv_number(out, SUMMARY_FIGURE(summary, figure));
    csv_text(out, summary_tail_is_trustworthy(summary) ? "true" : "false");
    for (const DoubtText *doubt = doubt_texts; doubt->name; doubt++)
        if (summary->doubts & doubt->bit)
            g_string_append(summary->doubts & (doubt->bit - 1) ? g_string_append_c(out, ' ') : out, doubt->name);
    csv_text(out, NULL);
    csv_text(out, point->digest.failed ? "true" : "false");
}
