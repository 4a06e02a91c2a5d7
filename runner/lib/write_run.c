/* Writes Latencies as a run document. */
#include "core/base/secrets.h"
#include "core/json/writer.h"
#include "lib/latency.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void write_text(JsonWriter *out, Secrets *secrets, const char *key, const char *text)
{
    if (!text)
        return;
    char *masked = secrets_mask(secrets, text, 0);
    secrets->failed |= !masked;
    json_string(out, key, masked);
    free(masked);
}

static void write_fields(JsonWriter *out, Secrets *secrets, const char *key, const TailmarkField *fields)
{
    if (!fields)
        return;
    json_begin_object(out, key);
    for (int masked_keys = 0; fields->name; fields++) {
        char *name = secrets_mask_key(secrets, fields->name, &masked_keys);
        secrets->failed |= !name;
        if (fields->text)
            write_text(out, secrets, name, fields->text);
        else
            json_number(out, name, fields->number);
        free(name);
    }
    json_end_object(out);
}

static TailmarkStatus write_result(JsonWriter *out, Secrets *secrets, const TailmarkResult *result)
{
    const TailmarkLatency *latency = result->latency;
    if (!latency || !result->benchmark || !*result->benchmark)
        return TAILMARK_MISSING_ARGUMENT;
    Budget budget = {0};
    if (result->budget && !budget_from_public(result->budget, &budget))
        return TAILMARK_BAD_BUDGET;

    json_begin_object(out, NULL);
    write_text(out, secrets, "benchmark", result->benchmark);
    write_fields(out, secrets, "params", result->params);
    write_text(out, secrets, "version", result->version);
    write_text(out, secrets, "group", result->group);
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
    write_fields(out, secrets, "metadata", result->metadata);
    json_numbers(out, "samples", latency->samples, latency->summary.n);
    causes_write(out, &latency->causes);
    json_end_object(out);
    return TAILMARK_OK;
}

TailmarkStatus tailmark_write_run(FILE *to, const TailmarkResult *results, size_t count, const TailmarkField *metadata)
{
    if (!to || !results || !count)
        return TAILMARK_MISSING_ARGUMENT;
    JsonWriter out = {0};
    Secrets secrets = {0};
    secrets_add_all(&secrets, environ);
    TailmarkStatus status = TAILMARK_OK;
    json_begin_object(&out, NULL);
    write_fields(&out, &secrets, "metadata", metadata);
    json_begin_array(&out, "results");
    for (size_t i = 0; i < count && status == TAILMARK_OK; i++)
        status = write_result(&out, &secrets, &results[i]);
    json_end_array(&out);
    json_end_object(&out);

    char *text = json_finish(&out);
    if (status == TAILMARK_OK && (!text || secrets.failed))
        status = TAILMARK_NO_MEMORY;
    if (status == TAILMARK_OK && (fprintf(to, "%s\n", text) < 0 || fflush(to) != 0))
        status = TAILMARK_WRITE_FAILED;
    free(text);
    secrets_clear(&secrets);
    return status;
}
