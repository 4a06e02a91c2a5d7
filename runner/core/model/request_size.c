/* How much of a run one request can hold. */
#include "core/model/request_size.h"
#include "core/base/limits.h"
#include "core/model/document.h"
#include "core/model/given_fields.h"

#define LONGEST_NUMBER 25         /* as JSON, with its comma */
#define ROOM_FOR_HEADER (2 << 20) /* with the ancestors and metadata that are added before posting */
#define ROOM_FOR_RESULTS (LIMIT_BODY_BYTES - ROOM_FOR_HEADER)

static size_t count_values(const cJSON *node)
{
    size_t count = node != NULL;
    for (const cJSON *child = node ? node->child : NULL; child; child = child->next)
        count += count_values(child);
    return count;
}

typedef struct {
    size_t results, samples, values, bytes;
} Load;

static size_t sample_bytes(const Result *result)
{
    char text[NUMBER_TEXT_SIZE];
    size_t bytes = 0;
    for (size_t i = 0; i < result->n; i++)
        bytes += number_text(text, result->samples[i]) + 1;
    return bytes;
}

/* What a result adds to a request, at most. One that might not fit by itself is always counted exactly. */
static Load load_of(const Result *result, bool exactly)
{
    g_auto(JsonWriter) out = {0};
    const char *texts[] = {result->benchmark, result->group, result->version, result->metric, result->unit};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        json_string(&out, "benchmark", texts[i]);
    json_tree(&out, "params", result->params);
    result_encode_details(&out, result);
    histogram_encode(&out, &result->given);
    causes_write(&out, &result->causes);
    profile_encode(&out, result->profile);
    size_t fixed = out.length + 128, samples = result->n * LONGEST_NUMBER;
    if (exactly || fixed + samples > ROOM_FOR_RESULTS)
        samples = sample_bytes(result);
    size_t values =
        16 + count_values(result->params) + count_values(result->metadata) + SLOW_CALL_FIELDS * result->causes.count;
    values += result->given.length * (result->given.buckets ? 4 : 1);
    size_t stored = result->failures.total ? 2 : 1; /* with its share of failed calls */
    return (Load){stored, result->n, values + result->process_start_count, fixed + samples};
}

static bool add_load(Load *total, Load more)
{
    *total = (Load){total->results + more.results, total->samples + more.samples, total->values + more.values,
                    total->bytes + more.bytes};
    return total->results <= LIMIT_RESULTS && total->samples <= LIMIT_RUN_SAMPLES &&
           total->values <= LIMIT_JSON_VALUES * 3 / 4 && total->bytes <= ROOM_FOR_RESULTS;
}

guint request_results_end(Result *const *results, guint count, guint first, bool exactly, GError **error)
{
    Load total = {0};
    guint end = first;
    while (end < count && add_load(&total, load_of(results[end], exactly)))
        end++;
    if (end > first)
        return end;
    (void)fail(error, ERROR_TOO_LARGE,
               "%s: its %zu samples take %zu MiB as text, and one request holds %d MiB; split them over several runs",
               results[first]->benchmark, total.samples, total.bytes >> 20, ROOM_FOR_RESULTS >> 20);
    return 0;
}
