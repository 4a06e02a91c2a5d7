/* Writes run documents. A field that is absent, or has its default, is left out. */
#include "core/model/document.h"
#include "core/model/failures.h"
#include "core/model/given_fields.h"
#include "core/model/slow_calls.h"
#include <math.h>

const char *const sample_kind_names[] = {"call", "batch_mean", "summary", "percentiles", "histogram", NULL};
const char *const better_names[] = {"lower", "higher", NULL};
const char *const output_names[] = {"unknown", "discarded", "file", "pipe", "none", NULL};

const char *sample_kind_name(SampleKind kind)
{
    return sample_kind_names[kind];
}

static void optional_text(JsonWriter *out, const char *key, const char *value)
{
    if (value)
        json_string(out, key, value);
}

static void optional_number(JsonWriter *out, const char *key, double value)
{
    if (value != 0 && isfinite(value))
        json_number(out, key, value);
}

static void optional_flag(JsonWriter *out, const char *key, bool value)
{
    if (value)
        json_bool(out, key, true);
}

static void optional_time(JsonWriter *out, const char *key, int64_t value)
{
    if (value)
        json_time(out, key, value);
}

static void optional_object(JsonWriter *out, const char *key, const cJSON *object)
{
    if (object && (object->child || cJSON_IsRaw(object)))
        json_tree(out, key, object);
}

static void optional_list(JsonWriter *out, const char *key, char *const *values)
{
    if (values && *values)
        json_strings(out, key, values);
}

/* Closes the object that was opened when the writer was in state `before`, or takes it back if it stayed empty. */
static void end_optional_object(JsonWriter *out, JsonWriter before)
{
    if (out->needs_comma) {
        json_end_object(out);
    } else if (!out->failed) {
        out->length = before.length;
        out->needs_comma = before.needs_comma;
    }
}

static void budget_encode(JsonWriter *out, const char *key, const Budget *budget)
{
    json_begin_object(out, key);
    if (budget->of_failures) {
        json_number(out, "failed_percent", budget->limit);
    } else {
        json_number(out, "percentile", budget->percentile);
        optional_number(out, "limit", budget->limit);
        optional_number(out, "fps", budget->fps);
    }
    json_end_object(out);
}

void budgets_encode(JsonWriter *out, const char *key, Budgets budgets)
{
    if (budgets.count == 0) {
        json_raw(out, key, NULL);
    } else if (budgets.count == 1) {
        budget_encode(out, key, budgets.items);
    } else {
        json_begin_array(out, key);
        for (size_t i = 0; i < budgets.count; i++)
            budget_encode(out, NULL, &budgets.items[i]);
        json_end_array(out);
    }
}

void conditions_encode(JsonWriter *out, const Conditions *conditions)
{
    optional_number(out, "threads_requested", conditions->threads_requested);
    optional_number(out, "threads_observed", conditions->threads_observed);
    optional_number(out, "cpu_ratio", conditions->cpu_ratio);
    optional_number(out, "clock_step_ns", conditions->clock_step_ns);
    optional_number(out, "other_load", conditions->other_load);
    optional_number(out, "steal", conditions->steal);
    optional_flag(out, "preliminary", conditions->preliminary);
    optional_flag(out, "overridden", conditions->overridden);
    optional_flag(out, "under_load", conditions->under_load);
    optional_flag(out, "left_running", conditions->left_running);
    optional_text(out, "command_output", conditions->streams.output ? output_names[conditions->streams.output] : NULL);
    optional_flag(out, "command_input", conditions->streams.has_input);
    const Pacing *pacing = &conditions->pacing;
    optional_number(out, "rate_asked", pacing->rate);
    optional_number(out, "rate_reached", pacing->rate_reached);
    optional_number(out, "service_p50_ns", pacing->service_p50);
    optional_number(out, "service_p99_ns", pacing->service_p99);
    optional_number(out, "lateness_p50_ns", pacing->lateness_p50);
    optional_number(out, "lateness_p99_ns", pacing->lateness_p99);
}

void doubts_encode(JsonWriter *out, const char *key, unsigned doubts)
{
    json_begin_array(out, key);
    for (const DoubtText *doubt = doubt_texts; doubt->name; doubt++)
        if (doubts & doubt->bit)
            json_string(out, NULL, doubt->name);
    json_end_array(out);
}

void summary_encode(JsonWriter *out, const Summary *summary)
{
    json_int(out, "n", (int64_t)summary->n);
    json_string(out, "sample_kind", sample_kind_name(summary->kind));
    for (const SummaryFigure *figure = summary_figures; figure->name; figure++)
        json_number(out, figure->name, SUMMARY_FIGURE(summary, figure));
    json_bool(out, "tail_is_trustworthy", summary_tail_is_trustworthy(summary));
    doubts_encode(out, "doubts", summary->doubts);
}

const SummaryFigure summary_figures[SUMMARY_FIGURES + 1] = {
    {"min", offsetof(Summary, min)},           {"max", offsetof(Summary, max)},
    {"p50", offsetof(Summary, p50.value)},     {"p50_low", offsetof(Summary, p50.low)},
    {"p50_high", offsetof(Summary, p50.high)}, {"p95", offsetof(Summary, p95.value)},
    {"p95_low", offsetof(Summary, p95.low)},   {"p95_high", offsetof(Summary, p95.high)},
    {"p99", offsetof(Summary, p99.value)},     {"p99_low", offsetof(Summary, p99.low)},
    {"p99_high", offsetof(Summary, p99.high)},
};

void result_encode_details(JsonWriter *out, const Result *result)
{
    if (result->error) {
        json_string(out, "error", result->error);
    } else if (result->kept) {
        json_begin_object(out, "summary");
        summary_encode(out, result->kept);
        if (summary_has_causes(result->kept))
            summary_causes_encode(out, result->kept);
        json_end_object(out);
    } else if (result->kind == SAMPLE_BATCH_MEAN || result->given.length) {
        json_string(out, "sample_kind", sample_kind_name(result->kind));
        given_encode_details(out, &result->given);
    }
    optional_flag(out, "better_is_guessed", result->better_is_guessed);
    if (result->warmup >= 0)
        json_int(out, "warmup", result->warmup);
    if (result->frames != 1)
        json_int(out, "frames", result->frames);
    if (result->budgets.count)
        budgets_encode(out, "budget", result->budgets);
    failures_encode(out, result->failures);
    if (result->process_start_count)
        json_numbers(out, "process_starts", result->process_starts, result->process_start_count);
    JsonWriter before = *out;
    json_begin_object(out, "conditions");
    conditions_encode(out, &result->conditions);
    end_optional_object(out, before);
    optional_object(out, "metadata", result->metadata);
}

static void result_encode(JsonWriter *out, const Result *result)
{
    json_begin_object(out, NULL);
    json_string(out, "benchmark", result->benchmark);
    optional_object(out, "params", result->params);
    optional_text(out, "group", result->group);
    optional_list(out, "tags", result->tags);
    optional_text(out, "version", result->version);
    json_string(out, "metric", result->metric);
    json_string(out, "unit", result->unit);
    if (result->better == BETTER_HIGHER || unit_default_better(result->unit) == BETTER_HIGHER)
        json_string(out, "better", better_names[result->better]);
    /* A document for people spells out what the stored details leave to the defaults. */
    if (result->samples && !result->error && result->kind == SAMPLE_CALL)
        json_string(out, "sample_kind", sample_kind_name(result->kind));
    if (result->samples && result->frames == 1)
        json_int(out, "frames", 1);
    result_encode_details(out, result);
    if (result->samples && !result->error) {
        json_numbers(out, "samples", result->samples, result->n);
        causes_write(out, &result->causes);
    } else if (!result->error && !result->kept && result->given.length) {
        histogram_encode(out, &result->given);
    } else if (!result->error && !result->kept) {
        json_number(out, "value", result->value);
    }
    profile_encode(out, result->profile);
    json_end_object(out);
}

static void encode_header(JsonWriter *out, const Run *run, bool with_ancestors)
{
    optional_text(out, "key", run->key);
    optional_time(out, "time", run->time);
    JsonWriter before = *out;
    json_begin_object(out, "git");
    optional_text(out, "commit", run->git.commit);
    optional_text(out, "branch", run->git.branch);
    optional_time(out, "time", run->git.time);
    optional_text(out, "default_branch", run->git.default_branch);
    optional_text(out, "target_branch", run->git.target_branch);
    optional_text(out, "pull_request", run->git.pull_request);
    optional_flag(out, "dirty", run->git.dirty);
    optional_flag(out, "detached", run->git.detached);
    optional_flag(out, "fork", run->git.fork);
    optional_list(out, "accepted_regressions", run->git.accepted);
    optional_text(out, "subject", with_ancestors ? run->git.subject : NULL);
    optional_object(out, "tags", with_ancestors ? run->git.tags : NULL);
    optional_list(out, "ancestors", with_ancestors ? run->git.ancestors : NULL);
    optional_list(out, "merged", with_ancestors ? run->git.merged : NULL);
    end_optional_object(out, before);
    optional_text(out, "testbed", run->testbed);
    optional_text(out, "suite", run->suite);
    optional_text(out, "suite_version", run->suite_version);
    optional_text(out, "suite_hash", run->suite_hash);
    optional_text(out, "suite_selection", run->suite_selection);
    optional_text(out, "job_url", run->job_url);
    optional_flag(out, "imported", run->imported);
    optional_object(out, "machine", run->machine);
    optional_object(out, "environment", run->environment);
    optional_object(out, "metadata", run->metadata);
}

void run_encode_header(JsonWriter *out, const Run *run)
{
    encode_header(out, run, false);
}

void run_encode(JsonWriter *out, const char *key, const Run *run)
{
    json_begin_object(out, key);
    encode_header(out, run, true);
    optional_time(out, "first_sent", run->first_sent);
    json_begin_array(out, "results");
    for (guint i = 0; i < run->results->len; i++)
        if (!((const Result *)run->results->pdata[i])->is_derived)
            result_encode(out, run->results->pdata[i]);
    json_end_array(out);
    json_end_object(out);
}
