/* Reads and validates run documents. */
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/base/unit.h"
#include "core/json/fields.h"
#include "core/model/budgets.h"
#include "core/model/commit_names.h"
#include "core/model/document.h"
#include "core/model/failures.h"
#include "core/model/given_fields.h"
#include "core/model/mistaken_fields.h"
#include "core/model/slow_calls.h"
#include "core/stats/summarise.h"
#include <float.h>
#include <math.h>

#define MOST_UNKNOWN_FIELDS 100

/* Reads the object `key`, if there is one, and puts its name before any error. */
static bool nested(cJSON *object, const char *key, bool (*decode)(cJSON *, void *, GError **), void *out,
                   GError **error)
{
    g_autoptr(cJSON) member = field_take(object, key);
    if (member && !cJSON_IsObject(member))
        return fail(error, ERROR_INVALID, "%s: must be an object", key);
    if (!member || decode(member, out, error))
        return true;
    g_prefix_error(error, "%s.", key);
    return false;
}

/* Moves what is left of `object` into the metadata, so that nothing that was sent is lost. */
static bool keep_unknown(cJSON *object, FieldPlace place, cJSON **metadata, GError **error)
{
    if (!object->child)
        return true;
    g_autofree char *text = json_print(object);
    if (cJSON_GetArraySize(object) > MOST_UNKNOWN_FIELDS || strlen(text) > LIMIT_TEXT_BYTES)
        return fields_all_read(object, error);
    if (!refuse_mistaken_fields(object, place, error))
        return false;
    while (object->child) {
        g_autofree char *name = g_strdup(object->child->string);
        if (json_get(*metadata, name))
            return fields_all_read(object, error);
        json_set(metadata, name, json_unpack(cJSON_DetachItemViaPointer(object, object->child)));
    }
    return object_check_limits("metadata (with the unknown fields that it keeps)", *metadata, LIMIT_METADATA_BYTES,
                               error);
}

bool budget_decode(cJSON *object, Budget *budget, GError **error)
{
    *budget = (Budget){.percentile = 99};
    double failed = NAN;
    if (!field_number(object, "failed_percent", 0, 100, &failed, error) ||
        !field_number(object, "percentile", 0, 100, &budget->percentile, error) ||
        !field_number(object, "limit", 0, DBL_MAX, &budget->limit, error) ||
        !field_number(object, "fps", 0, 1e12, &budget->fps, error))
        return false;
    if (budget->percentile == 0 || budget->percentile == 100)
        return fail(error, ERROR_INVALID, "percentile: must be above 0 and below 100");
    if ((budget->limit > 0) + (budget->fps > 0) + !isnan(failed) != 1)
        return fail(error, ERROR_INVALID, "limit: give either a limit or fps, above 0, or else failed_percent");
    if (!isnan(failed))
        *budget = budget_of_failures(failed);
    return true;
}

static bool decode_budgets(cJSON *object, Budgets *budgets, GError **error)
{
    g_autoptr(cJSON) member = field_take(object, "budget");
    bool is_list = cJSON_IsArray(member) && !member->valuestring;
    if (is_list && cJSON_GetArraySize(member) > LIMIT_OWN_BUDGETS)
        return fail(error, ERROR_INVALID, "budget: there are more than the limit of %d", LIMIT_OWN_BUDGETS);
    for (cJSON *item = is_list ? member->child : member; item; item = item->next) {
        Budget budget;
        if (!cJSON_IsObject(item))
            return fail(error, ERROR_INVALID, "budget: must be an object, or a list of them");
        if (!budget_decode(item, &budget, error) || !fields_all_read(item, error)) {
            g_prefix_error(error, is_list ? "budget[%zu]." : "budget.", budgets->count);
            return false;
        }
        budgets_add(budgets, budget);
    }
    return true;
}

static bool decode_pacing(cJSON *object, Pacing *pacing, GError **error)
{
    return field_number(object, "rate_asked", 0, DBL_MAX, &pacing->rate, error) &&
           field_number(object, "rate_reached", 0, DBL_MAX, &pacing->rate_reached, error) &&
           field_number(object, "service_p50_ns", 0, DBL_MAX, &pacing->service_p50, error) &&
           field_number(object, "service_p99_ns", 0, DBL_MAX, &pacing->service_p99, error) &&
           field_number(object, "lateness_p50_ns", 0, DBL_MAX, &pacing->lateness_p50, error) &&
           field_number(object, "lateness_p99_ns", 0, DBL_MAX, &pacing->lateness_p99, error);
}

static bool decode_streams(cJSON *object, Streams *streams, GError **error)
{
    int output = OUTPUT_UNKNOWN;
    bool is_valid = field_choice(object, "command_output", output_names, &output, error);
    streams->output = (Output)output;
    return is_valid && field_bool(object, "command_input", &streams->has_input, error);
}

static bool decode_conditions(cJSON *object, void *out, GError **error)
{
    Conditions *conditions = out;
    return field_int(object, "threads_requested", 0, LIMIT_COUNT, &conditions->threads_requested, error) &&
           field_int(object, "threads_observed", 0, LIMIT_COUNT, &conditions->threads_observed, error) &&
           field_number(object, "cpu_ratio", 0, DBL_MAX, &conditions->cpu_ratio, error) &&
           field_number(object, "clock_step_ns", 0, DBL_MAX, &conditions->clock_step_ns, error) &&
           field_number(object, "other_load", 0, 1, &conditions->other_load, error) &&
           field_number(object, "steal", 0, 1, &conditions->steal, error) &&
           field_bool(object, "preliminary", &conditions->preliminary, error) &&
           field_bool(object, "overridden", &conditions->overridden, error) &&
           field_bool(object, "under_load", &conditions->under_load, error) &&
           field_bool(object, "left_running", &conditions->left_running, error) &&
           decode_pacing(object, &conditions->pacing, error) && decode_streams(object, &conditions->streams, error) &&
           fields_all_read(object, error);
}

static bool decode_kept_summary(cJSON *object, void *out, GError **error)
{
    Result *result = out;
    Summary *summary = result->kept = g_new(Summary, 1);
    *summary = summary_of_value(NAN);
    double n = 0;
    int kind = SAMPLE_CALL;
    g_auto(GStrv) doubts = NULL;
    if (!field_number(object, "n", 1, LIMIT_CALLS, &n, error) ||
        !field_choice(object, "sample_kind", sample_kind_names, &kind, error) ||
        !field_names(object, "doubts", LIMIT_TAGS, LIMIT_LABEL_BYTES, &doubts, error))
        return false;
    double lowest = is_time(result->unit) ? 0 : -DBL_MAX;
    for (const SummaryFigure *figure = summary_figures; figure->name; figure++)
        if (!field_number(object, figure->name, lowest, DBL_MAX, &SUMMARY_FIGURE(summary, figure), error))
            return false;
    if (!n || isnan(summary->p50.value))
        return fail(error, ERROR_INVALID, "%s: is required", n ? "p50" : "n");
    if (n != floor(n))
        return fail(error, ERROR_INVALID, "n: must be a whole number");
    summary->n = (size_t)n;
    summary->kind = result->kind = (SampleKind)kind;
    summary->doubts = 0;
    for (const DoubtText *doubt = doubt_texts; doubts && doubt->name; doubt++)
        if (g_strv_contains((const char *const *)doubts, doubt->name))
            summary->doubts |= doubt->bit;
    return summary_causes_decode(object, summary, error);
}

static bool decode_process_starts(cJSON *object, Result *result, GError **error)
{
    g_autoptr(cJSON) list = field_take(object, "process_starts");
    const double *starts = result->process_starts = json_take_numbers(list, &result->process_start_count);
    bool is_valid = !list || cJSON_IsArray(list);
    for (size_t i = 0; i < result->process_start_count; i++)
        is_valid &= starts[i] > (i ? starts[i - 1] : 0) && starts[i] < LIMIT_SAMPLES && starts[i] == floor(starts[i]);
    return is_valid ||
           fail(error, ERROR_INVALID, "process_starts: must list places among the samples, from 1, ascending");
}

bool result_decode_details(cJSON *object, Result *result, GError **error)
{
    int kind = (int)result->kind;
    if (!field_choice(object, "sample_kind", sample_kind_names, &kind, error))
        return false;
    if (!given_decode(object, &result->given, error))
        return false;
    result->kind = result->given.buckets       ? SAMPLE_HISTOGRAM
                   : result->given.percentiles ? SAMPLE_PERCENTILES
                                               : (SampleKind)kind;
    return field_name(object, "error", LIMIT_TEXT_BYTES, &result->error, error) &&
           field_bool(object, "better_is_guessed", &result->better_is_guessed, error) &&
           nested(object, "summary", decode_kept_summary, result, error) &&
           field_int(object, "warmup", 0, LIMIT_COUNT, &result->warmup, error) &&
           field_int(object, "frames", 1, LIMIT_COUNT, &result->frames, error) &&
           decode_budgets(object, &result->budgets, error) && failures_decode(object, result, error) &&
           decode_process_starts(object, result, error) &&
           nested(object, "conditions", decode_conditions, &result->conditions, error) &&
           field_object(object, "metadata", LIMIT_METADATA_BYTES, &result->metadata, error);
}

static bool decode_samples(cJSON *array, const char *key, Result *result, GError **error)
{
    if (!cJSON_IsArray(array))
        return fail(error, ERROR_INVALID, "%s: must be a list of numbers", key);
    result->samples = json_take_numbers(array, &result->n);
    if (result->n == 0)
        return fail(error, ERROR_INVALID, "%s: the list is empty", key);
    if (result->n > LIMIT_SAMPLES)
        return fail(error, ERROR_TOO_LARGE, "%s: has %zu samples, and the limit is %d", key, result->n, LIMIT_SAMPLES);
    return true;
}

/* Settles the unit and the metric, which imply each other where only one is given. */
static bool decode_unit(cJSON *object, bool in_ms, Result *result, GError **error)
{
    g_autofree char *unit = NULL;
    g_autofree char *metric = NULL;
    if (!field_name(object, "unit", LIMIT_LABEL_BYTES, &unit, error) ||
        !field_name(object, "metric", LIMIT_LABEL_BYTES, &metric, error))
        return false;
    if (in_ms && unit && unit_find(unit) != unit_find("ms"))
        return fail(error, ERROR_INVALID, "unit: samples_ms are in ms, not in '%s'", unit);
    if (!unit && !in_ms && !json_get_string(object, "error"))
        return fail(error, ERROR_INVALID, "unit: is required with samples or a value");
    text_fill(&unit, in_ms ? "ms" : g_strcmp0(metric, "peak_rss") == 0 ? "bytes" : "ns");

    const Unit *known = unit_find(unit);
    text_fill(&metric, known && !is_time(known->stored) ? "size" : "time");
    if (g_str_equal(metric, "time") && !unit_is_time(known))
        return fail(error, ERROR_INVALID, "unit: '%s' is not ns, us, ms or s; for other figures, name a metric", unit);
    g_free(result->unit);
    g_free(result->metric);
    result->unit = g_steal_pointer(&unit);
    result->metric = g_steal_pointer(&metric);
    return true;
}

/* Checks the converted figures, since a conversion can overflow. */
static bool check_figures(const Result *result, const char *key, GError **error)
{
    const double *figures = result->samples ? result->samples : &result->value;
    double lowest = is_time(result->unit) ? 0 : -DBL_MAX;
    if (result->given.length)
        return given_check_range(&result->given, lowest, error);
    for (size_t i = 0; i < (result->samples ? result->n : 1); i++) {
        if (figures[i] >= lowest && figures[i] <= DBL_MAX)
            continue;
        const char *cause = isfinite(figures[i]) ? "a time cannot be negative" : "must be a finite number";
        return result->samples ? fail(error, ERROR_INVALID, "%s[%zu]: %s", key, i, cause)
                               : fail(error, ERROR_INVALID, "value: %s", cause);
    }
    return true;
}

static bool check_limits(Budgets budgets, GError **error)
{
    for (size_t i = 0; i < budgets.count; i++)
        if (!isnormal(budgets.items[i].limit) && budgets.items[i].fps == 0 && !budgets.items[i].of_failures)
            return fail(error, ERROR_INVALID, "budget.limit: must be a finite number above 0 in the stored unit too");
    return true;
}

static bool decode_outcome(cJSON *object, Result *result, GError **error)
{
    static const char *const outcomes[] = {"samples", "samples_ms",  "value",    "error",
                                           "summary", "percentiles", "histogram"};
    const char *key = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
        cJSON *member = json_get(object, outcomes[i]);
        if (cJSON_IsNull(member))
            field_take(object, outcomes[i]);
        else if (member && key)
            return fail(error, ERROR_INVALID, "%s: cannot be given together with %s", outcomes[i], key);
        else if (member)
            key = outcomes[i];
    }
    if (!key)
        return fail(error, ERROR_INVALID,
                    "samples: one of samples, samples_ms, percentiles, histogram, value and error is required");

    g_autoptr(cJSON) samples = g_str_has_prefix(key, "samples") ? field_take(object, key) : NULL;
    if ((samples && !decode_samples(samples, key, result, error)) ||
        !field_number(object, "value", -DBL_MAX, DBL_MAX, &result->value, error) ||
        !decode_unit(object, g_str_equal(key, "samples_ms"), result, error) ||
        !result_decode_details(object, result, error))
        return false;
    if (result->samples && result->kind != SAMPLE_CALL && result->kind != SAMPLE_BATCH_MEAN)
        return fail(error, ERROR_INVALID, "sample_kind: samples are either call or batch_mean");
    if (result->kept && unit_find(result->unit) && unit_find(result->unit)->factor != 1)
        return fail(error, ERROR_INVALID, "unit: a summary must be in %s", unit_find(result->unit)->stored);
    if (!result->samples && !result->kept && !result->given.length)
        result->kind = SAMPLE_SUMMARY;
    result_normalise(result);
    if (!slow_calls_decode(object, result->n, &result->causes, error))
        return false;
    if (result->causes.recorded && !(result->samples && result->kind == SAMPLE_CALL && is_time(result->unit)))
        return fail(error, ERROR_INVALID, "slow_calls: needs samples that are the times of single calls");
    return check_limits(result->budgets, error) && (result->error || result->kept || check_figures(result, key, error));
}

static bool decode_result(cJSON *object, Result *result, GError **error)
{
    if (!field_name(object, "benchmark", LIMIT_NAME_BYTES, &result->benchmark, error))
        return false;
    if (!result->benchmark)
        return fail(error, ERROR_INVALID, "benchmark: is required");
    if (!field_object(object, "params", LIMIT_PARAMS_BYTES, &result->params, error) ||
        !decode_outcome(object, result, error))
        return false;
    int better = (int)unit_default_better(result->unit);
    if (!field_choice(object, "better", better_names, &better, error))
        return false;
    result->better = (Better)better;
    return field_label(object, "version", LIMIT_LABEL_BYTES, &result->version, error) &&
           field_name(object, "group", LIMIT_NAME_BYTES, &result->group, error) &&
           field_names(object, "tags", LIMIT_TAGS, LIMIT_LABEL_BYTES, &result->tags, error) &&
           profile_decode(object, &result->profile, error) && keep_unknown(object, IN_RESULT, &result->metadata, error);
}

static bool decode_git(cJSON *object, void *out, GError **error)
{
    Git *git = out;
    /* CI systems leave a variable empty to say that it is unset, and name the fork where there is one. */
    for (cJSON *member = object->child, *next; member; member = next) {
        next = member->next;
        if (cJSON_IsString(member) && !*member->valuestring)
            cJSON_Delete(cJSON_DetachItemViaPointer(object, member));
    }
    const char *fork_name = json_get_string(object, "fork");
    if (fork_name)
        json_set(&object, "fork", cJSON_CreateBool(g_ascii_strcasecmp(fork_name, "false") != 0));
    if (!field_name(object, "commit", LIMIT_LABEL_BYTES, &git->commit, error) ||
        !field_name(object, "branch", LIMIT_NAME_BYTES, &git->branch, error) ||
        !field_name(object, "default_branch", LIMIT_NAME_BYTES, &git->default_branch, error) ||
        !field_name(object, "target_branch", LIMIT_NAME_BYTES, &git->target_branch, error) ||
        !field_label(object, "pull_request", LIMIT_LABEL_BYTES, &git->pull_request, error) ||
        !field_time(object, "time", &git->time, error) ||
        !field_names(object, "ancestors", LIMIT_ANCESTORS, LIMIT_LABEL_BYTES, &git->ancestors, error) ||
        !field_names(object, "merged", LIMIT_ANCESTORS, LIMIT_LABEL_BYTES, &git->merged, error) ||
        !field_names(object, "accepted_regressions", LIMIT_ACCEPTED, LIMIT_NAME_BYTES, &git->accepted, error) ||
        !field_bool(object, "dirty", &git->dirty, error) || !field_bool(object, "detached", &git->detached, error) ||
        !field_bool(object, "fork", &git->fork, error) || !commit_names_decode(object, git, error))
        return false;
    return refuse_mistaken_fields(object, IN_GIT, error);
}

/* The hardware class is part of a series' identity, so its three fields have types and limits. */
static bool check_machine(const cJSON *machine, GError **error)
{
    g_autoptr(cJSON) copy = json_copy(machine);
    g_autofree char *text = NULL;
    int cores = 0;
    if (field_text(copy, "cpu", LIMIT_LABEL_BYTES, &text, error) &&
        field_text(copy, "arch", LIMIT_LABEL_BYTES, &text, error) &&
        field_int(copy, "cores", 0, LIMIT_COUNT, &cores, error))
        return true;
    g_prefix_error(error, "machine.");
    return false;
}

bool run_decode_header(cJSON *object, Run *run, GError **error)
{
    return field_label(object, "key", LIMIT_NAME_BYTES, &run->key, error) &&
           field_time(object, "time", &run->time, error) &&
           field_name(object, "testbed", LIMIT_LABEL_BYTES, &run->testbed, error) &&
           field_name(object, "suite", LIMIT_NAME_BYTES, &run->suite, error) &&
           field_label(object, "suite_version", LIMIT_LABEL_BYTES, &run->suite_version, error) &&
           field_name(object, "suite_hash", LIMIT_LABEL_BYTES, &run->suite_hash, error) &&
           field_name(object, "suite_selection", LIMIT_LABEL_BYTES, &run->suite_selection, error) &&
           field_name(object, "job_url", LIMIT_PARAMS_BYTES, &run->job_url, error) &&
           field_bool(object, "imported", &run->imported, error) &&
           field_object(object, "machine", LIMIT_METADATA_BYTES, &run->machine, error) &&
           check_machine(run->machine, error) &&
           field_object(object, "environment", LIMIT_METADATA_BYTES, &run->environment, error) &&
           field_object(object, "metadata", LIMIT_METADATA_BYTES, &run->metadata, error) &&
           nested(object, "git", decode_git, &run->git, error);
}

static bool decode_run(cJSON *document, Run *run, GError **error)
{
    if (!cJSON_IsObject(document))
        return fail(error, ERROR_INVALID, "a run document must be a JSON object with results");
    g_autoptr(cJSON) results = field_take(document, "results");
    if (!cJSON_IsArray(results) || !results->child)
        return fail(error, ERROR_INVALID, "results: must be a list of at least one result");
    int count = cJSON_GetArraySize(results);
    if (count > LIMIT_RESULTS)
        return fail(error, ERROR_TOO_LARGE, "results: has %d results, and the limit is %d", count, LIMIT_RESULTS);
    if (!field_time(document, "first_sent", &run->first_sent, error) || !run_decode_header(document, run, error) ||
        !keep_unknown(document, IN_RUN, &run->metadata, error))
        return false;
    for (cJSON *item = results->child; item; item = item->next) {
        guint index = run->results->len;
        if (!cJSON_IsObject(item))
            return fail(error, ERROR_INVALID, "results[%u]: must be an object", index);
        Result *result = result_new(NULL);
        g_ptr_array_add(run->results, result);
        if (!decode_result(item, result, error)) {
            g_prefix_error(error, "results[%u].", index);
            return false;
        }
    }
    return true;
}

Run *run_decode(cJSON *document, GError **error)
{
    g_autoptr(Run) run = run_new();
    return decode_run(document, run, error) ? g_steal_pointer(&run) : NULL;
}

static GPtrArray *parse_runs(const char *text, size_t length, JsonFlags flags, cJSON **pairs, GError **error)
{
    g_autoptr(GPtrArray) runs = run_list_new();
    size_t offset = 0;
    do {
        g_autoptr(cJSON) tree = json_parse_next(text, length, &offset, flags | JSON_PACK, error);
        if (!tree)
            return NULL;
        bool is_list = cJSON_IsArray(tree) && tree->child;
        for (cJSON *document = is_list ? tree->child : tree; document; document = document->next) {
            if (pairs && runs->len && !document->next && !json_get(document, "results") &&
                (*pairs = field_take(document, "pairs")))
                break;
            Run *run = run_decode(document, error);
            if (!run && (is_list || runs->len))
                g_prefix_error(error, "run %u: ", runs->len + 1);
            if (!run)
                return NULL;
            g_ptr_array_add(runs, run);
        }
    } while (offset < length && (flags & JSON_UNBOUNDED));
    if (offset < length) {
        g_set_error(error, TAILMARK_ERROR, ERROR_INVALID, "there is more text after the end of the JSON");
        return NULL;
    }
    return g_steal_pointer(&runs);
}

GPtrArray *run_parse_all(const char *text, size_t length, JsonFlags flags, GError **error)
{
    return parse_runs(text, length, flags, NULL, error);
}

GPtrArray *run_parse_check(const char *text, size_t length, cJSON **pairs, GError **error)
{
    return parse_runs(text, length, JSON_STRICT, pairs, error);
}
