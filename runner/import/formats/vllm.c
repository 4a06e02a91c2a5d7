/* What `vllm bench serve --save-result` writes: percentiles in milliseconds, and with --save-detailed each request's
 * times in seconds. Neither takes in the requests that failed. */
#include "import/formats/readers.h"

bool vllm_is_json(const cJSON *root)
{
    return json_get(root, "completed") && json_get(root, "request_throughput") &&
           (json_get(root, "total_input_tokens") || json_get(root, "median_ttft_ms"));
}

/* From "median_ttft_ms", "p99_ttft_ms" and their like. */
static void read_percentiles(Entry *entry, const cJSON *root, const char *figure, const char *metric, double count)
{
    g_autofree char *ending = g_strdup_printf("_%s_ms", figure);
    const cJSON *member;
    cJSON_ArrayForEach (member, root) {
        char *rest = member->string;
        double percentile = *rest == 'p' ? g_ascii_strtod(rest + 1, &rest) : 50;
        rest += g_str_has_prefix(member->string, "median") ? strlen("median") : 0;
        if (rest > member->string + 1 && g_str_equal(rest, ending))
            entry_add_percentile(entry, metric, "ms", (GivenPercentile){percentile, cJSON_GetNumberValue(member)},
                                 count);
    }
}

/* A request's answer ends with its last token, and its time a token leaves out the first. */
static void read_requests(Entry *entry, cJSON *root)
{
    size_t requests, lengths;
    g_autofree double *first_token = json_take_numbers(json_get(root, "ttfts"), &requests);
    g_autofree double *tokens = json_take_numbers(json_get(root, "output_lens"), &lengths);
    const cJSON *error = json_first(json_get(root, "errors"));
    cJSON *gaps = cJSON_IsArray(json_get(root, "itls")) ? json_get(root, "itls")->child : NULL;
    for (size_t i = 0; i < MIN(requests, lengths) && gaps; i++, gaps = gaps->next, error = error ? error->next : NULL) {
        size_t n;
        g_autofree double *between = json_take_numbers(gaps, &n);
        const char *message = cJSON_GetStringValue(error);
        if ((message && *message) || tokens[i] == 0)
            continue;
        double rest = 0;
        for (size_t j = 0; j < n; j++)
            rest += between[j];
        entry_add(entry, MAIN_METRIC, "s", first_token[i] + rest, SAMPLE_CALL);
        entry_add(entry, "time_to_first_token", "s", first_token[i], SAMPLE_CALL);
        if (tokens[i] > 1)
            entry_add(entry, "time_per_token", "s", rest / (tokens[i] - 1), SAMPLE_CALL);
    }
}

void vllm_read_json(Import *import, cJSON *root)
{
    const char *label =
        json_get_string(root, "label") ? json_get_string(root, "label") : json_get_string(root, "model_id");
    g_autofree char *name = label && !import->options->name ? g_strdup(label) : import_default_name(import);
    Entry *entry = entry_new(import, name);
    entry->under_load = true;
    facts_copy(&entry->params, root, "request_rate", "max_concurrency", NULL);
    if (isinf(json_get_number(entry->params, "request_rate")))
        json_set_string(&entry->params, "request_rate", "inf");
    facts_copy(&entry->metadata, root, "backend", "model_id", "num_prompts", "total_input_tokens",
               "total_output_tokens", NULL);
    double completed = json_get_number(root, "completed");
    double failed =
        json_get(root, "failed") ? json_get_number(root, "failed") : json_get_number(root, "num_prompts") - completed;
    if (failed >= 0)
        entry_count_calls(entry, failed, failed + completed);
    if (!(completed > 0))
        return;
    read_requests(entry, root);
    read_percentiles(entry, root, "e2el", MAIN_METRIC, completed);
    read_percentiles(entry, root, "ttft", "time_to_first_token", completed);
    read_percentiles(entry, root, "tpot", "time_per_token", completed);
    if (json_get(root, "output_throughput"))
        entry_add(entry, "throughput", "tokens/s", json_get_number(root, "output_throughput"), SAMPLE_SUMMARY);
}
