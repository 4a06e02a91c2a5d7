/* Bencher Metric Format: {NAME: {MEASURE: {value, lower_value, upper_value}}}. It has no marker, only that shape. */
#include "import/formats/readers.h"

bool bmf_is_json(const cJSON *root)
{
    if (!cJSON_IsObject(root))
        return false;
    bool has_measure = false;
    for (const cJSON *benchmark = root->child; benchmark; benchmark = benchmark->next) {
        if (!cJSON_IsObject(benchmark))
            return false;
        for (const cJSON *measure = benchmark->child; measure; measure = measure->next, has_measure = true)
            if (!json_get(measure, "value"))
                return false;
    }
    return has_measure;
}

/* Bencher's built-in measures have units. Any other is a bare number. */
static void read_measure(Entry *entry, const cJSON *measure)
{
    static const struct {
        const char *slug, *metric, *unit;
    } built_in[] = {
        {"latency", MAIN_METRIC, "ns"},
        {"throughput", "throughput", "ops/s"},
        {"file-size", "file-size", "bytes"},
        {"build-time", "build-time", "s"},
    };
    g_autofree char *slug = g_strdelimit(g_ascii_strdown(measure->string, -1), " ", '-');
    const char *metric = measure->string, *unit = strstr(slug, "bytes") ? "bytes" : "count";
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++) {
        if (g_str_equal(slug, built_in[i].slug)) {
            metric = built_in[i].metric;
            unit = built_in[i].unit;
        }
    }
    entry_add(entry, metric, unit, json_get_number(measure, "value"), SAMPLE_SUMMARY);
    if (metric == MAIN_METRIC)
        facts_copy(&entry->metadata, measure, "lower_value", "upper_value", NULL);
}

void bmf_read_json(Import *import, cJSON *root)
{
    const cJSON *benchmark, *measure;
    cJSON_ArrayForEach (benchmark, root) {
        Entry *entry = entry_new(import, benchmark->string);
        cJSON_ArrayForEach (measure, benchmark)
            read_measure(entry, measure);
    }
}
