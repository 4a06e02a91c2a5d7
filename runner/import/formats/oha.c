/* oha's JSON, with percentiles, and its CSV, with a request a row. Both are in seconds. hey.c reads its text. */
#include "import/formats/readers.h"
#include "import/reader/endpoints.h"
#include "import/reader/sheet.h"

static const char *const titles[] = {"request-duration", "request-start", NULL};

bool oha_log_is_text(const char *text, const ImportOptions *options)
{
    return sheet_has_titles(text, titles);
}

void oha_log_read_text(Import *import, const char *text)
{
    hey_read_requests(import, text, titles, "status");
}

bool oha_is_text(const char *text, const ImportOptions *options)
{
    return text_mentions_early(text, "Success rate:") && hey_is_text(text, options);
}

bool oha_is_json(const cJSON *root)
{
    return json_get(root, "latencyPercentiles") && json_get(root, "statusCodeDistribution");
}

void oha_read_json(Import *import, cJSON *root)
{
    double answered = 0, refused = 0, unanswered = 0, successful = 0;
    for (const cJSON *code = json_first_member(root, "statusCodeDistribution"); code; code = code->next) {
        double count = cJSON_GetNumberValue(code);
        answered += count;
        refused += http_status_is_failure(g_ascii_strtod(code->string, NULL)) ? count : 0;
        successful += *code->string == '2' ? count : 0;
    }
    for (const cJSON *error = json_first_member(root, "errorDistribution"); error; error = error->next)
        unanswered += g_str_equal(error->string, OHA_AT_DEADLINE) ? 0 : cJSON_GetNumberValue(error);

    g_autofree char *name = import_default_name(import);
    Entry *entry = entry_new(import, name);
    entry->under_load = true;
    entry_count_calls(entry, refused + unanswered, answered + unanswered);
    /* --stats-success-breakdown gives the 2xx apart, though not their extremes. */
    const cJSON *apart = refused > 0 && successful > 0 ? json_first_member(root, "latencyPercentilesSuccessful") : NULL;
    const cJSON *summary = json_get(root, "summary");
    entry->includes_failed = refused > 0 && !apart;
    for (const cJSON *given = apart ? apart : json_first_member(root, "latencyPercentiles"); given; given = given->next)
        entry_add_percentile(entry, MAIN_METRIC, "s",
                             (GivenPercentile){*given->string == 'p' ? g_ascii_strtod(given->string + 1, NULL) : NAN,
                                               cJSON_GetNumberValue(given)},
                             apart ? successful : answered);
    if (!apart) {
        entry_add_percentile(entry, MAIN_METRIC, "s", (GivenPercentile){0, json_get_number(summary, "fastest")},
                             answered);
        entry_add_percentile(entry, MAIN_METRIC, "s", (GivenPercentile){100, json_get_number(summary, "slowest")},
                             answered);
    }
    entry_add(entry, "throughput", "req/s", json_get_number(summary, "requestsPerSec"), SAMPLE_SUMMARY);
}
