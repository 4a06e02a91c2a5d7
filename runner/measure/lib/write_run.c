/* Writes Latencies as a run document. */
#include "core/wire/json_writer.h"
#include "measure/lib/latency.h"
#include <stdlib.h>

static void write_fields(JsonWriter *out, const char *key, const TailmarkField *fields)
{
    if (!fields)
        return;
    json_begin_object(out, key);
    for (; fields->name; fields++) {
        if (fields->text)
            json_string(out, fields->name, fields->text);
        else
            json_number(out, fields->name, fields->number);
    }
    json_end_object(out);
}

static TailmarkStatus write_result(JsonWriter *out, const TailmarkResult *result)
{
    const TailmarkLatency *latency = result->latency;
    if (!latency || !result->benchmark || !*result->benchmark)
        return TAILMARK_MISSING_ARGUMENT;
    Budget budget = {0};
    if (result->budget && !budget_from_public(result->budget, &budget))
        return TAILMARK_BAD_BUDGET;

    json_begin_object(out, NULL);
    json_string(out, "benchmark", result->benchmark);
    write_fields(out, "params", result->params);
    if (result->version)
        json_string(out, "version", result->version);
    if (result->group)
        json_string(out, "group", result->group);
    json_string(out, "unit", "ns");
    json_int(out, "warmup", latency->warmup);
    json_int(out, "frames", latency->frames);
    if (result->budget) {
        json_begin_object(out, "budget");
        json_number(out, "percentile", budget.percentile);
        json_number(out, budget.fps > 0 ? "fps" : "limit", budget.fps > 0 ? budget.fps : budget.limit);
        json_end_object(out);
    }
    json_begin_object(out, "conditions");
    json_number(out, "cpu_ratio", latency->conditions.cpu_ratio);
    json_number(out, "clock_step_ns", latency->conditions.clock_step_ns);
    json_bool(out, "overridden", latency->conditions.overridden);
    json_end_object(out);
    write_fields(out, "metadata", result->metadata);
    json_numbers(out, "samples", latency->samples, latency->summary.n);
    json_end_object(out);
    return TAILMARK_OK;
}

TailmarkStatus tailmark_write_run(FILE *to, const TailmarkResult *results, size_t count, const TailmarkField *metadata)
{
    if (!to || !results || !count)
        return TAILMARK_MISSING_ARGUMENT;
    JsonWriter out = {0};
    TailmarkStatus status = TAILMARK_OK;
    json_begin_object(&out, NULL);
    write_fields(&out, "metadata", metadata);
    json_begin_array(&out, "results");
    for (size_t i = 0; i < count && status == TAILMARK_OK; i++)
        status = write_result(&out, &results[i]);
    json_end_array(&out);
    json_end_object(&out);

    char *text = json_finish(&out);
    if (status == TAILMARK_OK && !text)
        status = TAILMARK_NO_MEMORY;
    if (status == TAILMARK_OK && (fprintf(to, "%s\n", text) < 0 || fflush(to) != 0))
        status = TAILMARK_WRITE_FAILED;
    free(text);
    return status;
}
