/* The JSON and CSV forms that several routes share. */
#include "api/encode.h"
#include "api/request.h"
#include "core/model/document.h"

void point_csv_fields(Record *record, const Point *point)
{
    const Summary *summary = &point->digest.summary;
    record_add(record, {"result", AS_INT, {point->place.result}}, {"run", AS_INT, {point->run}},
               {"commit", AS_STRING, .text = point->commit}, {"time", AS_TIME, {point->place.time}},
               {"n", AS_INT, {(int64_t)summary->n}},
               {"sample_kind", AS_STRING, .text = sample_kind_name(summary->kind)},
               {"frames", AS_INT, {point->digest.frames}});
    for (const SummaryFigure *figure = summary_figures; figure < summary_figures + SUMMARY_FIGURES; figure++)
        record_add(record, {figure->name, AS_NUMBER, .number = SUMMARY_FIGURE(summary, figure)});
    record_add(record, {"tail_is_trustworthy", AS_BOOL, {summary_tail_is_trustworthy(summary)}},
               {"doubts", AS_DOUBTS, {summary->doubts}}, {"failed", AS_FLAG, {point->digest.failed}});
}

Field trust_field(const Digest *digest, const char *unit)
{
    return (Field){"trust", AS_STRING,
                   .text = digest->failed ? "failed" : trust_name(summary_trust(&digest->summary, is_time(unit)))};
}

void point_fields(Record *record, const Point *point, const char *unit)
{
    point_csv_fields(record, point);
    record_add(record, trust_field(&point->digest, unit), {"preliminary", AS_FLAG, {point->digest.preliminary}},
               {"overridden", AS_FLAG, {point->digest.overridden}});
}

void point_members(JsonWriter *out, const Point *point, const char *unit)
{
    Record record = {0};
    point_fields(&record, point, unit);
    record_members(out, &record);
}

void budget_rule_members(JsonWriter *out, const BudgetRule *rule)
{
    const Budget *budget = &rule->budget;
    json_string(out, "benchmark", rule->benchmark);
    json_string(out, "metric", rule->metric);
    json_number(out, "percentile", budget->percentile);
    if (budget->fps > 0)
        json_number(out, "fps", budget->fps);
    else
        json_number(out, budget->of_failures ? "failed_percent" : "limit", budget->limit);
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

static void add_advice(JsonWriter *out, unsigned bits)
{
    for (const DoubtText *doubt = doubt_texts; doubt->name; doubt++) {
        if (!(bits & doubt->bit))
            continue;
        json_begin_object(out, NULL);
        json_string(out, "name", doubt->name);
        json_string(out, "meaning", doubt->meaning);
        json_string(out, "advice", doubt->advice);
        json_bool(out, "quiet", doubt->quiet);
        json_end_object(out);
    }
}

/* What no number of samples would mend comes first, and the quiet note last. */
void advice_encode(JsonWriter *out, const char *key, unsigned bits)
{
    json_begin_array(out, key);
    const unsigned first = DOUBT_BATCH_MEANS | DOUBT_NO_COUNT, last = DOUBT_TAIL_UNBOUNDED;
    add_advice(out, bits & first);
    add_advice(out, bits & ~(first | last));
    add_advice(out, bits & last);
    json_end_array(out);
}

Point point_of(const RunRow *row, int64_t id, const Result *result)
{
    return (Point){.place = {row->place.position, row->place.time, id},
                   .run = row->place.id,
                   .digest = digest_of(result),
                   .commit = row->commit};
}
