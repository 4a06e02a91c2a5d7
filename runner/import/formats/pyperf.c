/* pyperf's JSON. Its metadata comes in layers: the file's, a benchmark's and a run's, the later overriding. */
#include "import/formats/readers.h"

enum { LAYER_RUN, LAYER_BENCHMARK, LAYER_FILE, LAYERS };

bool pyperf_is_json(const cJSON *root)
{
    return json_get(root, "version") && json_get(json_first(json_get(root, "benchmarks")), "runs");
}

static const cJSON *look_up(const cJSON *const layers[LAYERS], const char *key)
{
    for (int i = 0; i < LAYERS; i++)
        if (json_get(layers[i], key))
            return json_get(layers[i], key);
    return NULL;
}

static const char *look_up_text(const cJSON *const layers[LAYERS], const char *key)
{
    return cJSON_GetStringValue(look_up(layers, key));
}

/* Keys that are read elsewhere in this file, or that differ on every run. */
static bool is_bookkeeping(const char *key)
{
    static const char *const keys[] = {"name",           "unit",      "date",
                                       "duration",       "uptime",    "boot_time",
                                       "cpu_model_name", "cpu_count", "hostname",
                                       "commit_date",    "cpu_freq",  "load_avg_1min",
                                       "cpu_temp",       "loops",     "runnable_threads",
                                       "mem_max_rss",    NULL};
    return g_strv_contains(keys, key);
}

static void read_header(Run *run, const cJSON *const layers[LAYERS])
{
    facts_machine(run, look_up_text(layers, "cpu_model_name"), NULL, cJSON_GetNumberValue(look_up(layers, "cpu_count")),
                  look_up_text(layers, "hostname"));
    run->time = facts_time(look_up(layers, "date"));
    run->git.time = facts_time(look_up(layers, "commit_date"));
    facts_commit(run, look_up_text(layers, "commit_id"));
    run->metadata = cJSON_CreateObject();
    const cJSON *item;
    cJSON_ArrayForEach (item, layers[LAYER_FILE])
        if (item->string && !is_bookkeeping(item->string) &&
            !facts_git_key(run, item->string, cJSON_GetStringValue(item)))
            cJSON_AddItemToObject(run->metadata, item->string, json_copy(item));
}

static void read_benchmark(Import *import, cJSON *benchmark, const cJSON *layers[LAYERS])
{
    Entry *entry = entry_new(import, look_up_text(layers, "name"));
    cJSON *run;
    cJSON_ArrayForEach (run, json_get(benchmark, "runs")) {
        layers[LAYER_RUN] = json_get(run, "metadata");
        const char *unit = look_up_text(layers, "unit");
        double calls = fmax(1, cJSON_GetNumberValue(look_up(layers, "loops"))) *
                       fmax(1, cJSON_GetNumberValue(look_up(layers, "inner_loops")));
        bool is_memory = g_strcmp0(unit, "byte") == 0;
        entry_add_array(entry, is_memory ? "memory" : MAIN_METRIC,
                        !unit                          ? "s"
                        : g_str_equal(unit, "integer") ? "count"
                                                       : unit,
                        json_get(run, "values"), kind_of_batch(calls));
    }
    entry->metadata = facts_take_object(benchmark, "metadata");
    cJSON_DeleteItemFromObjectCaseSensitive(entry->metadata, "name");
}

void pyperf_read_json(Import *import, cJSON *root)
{
    cJSON *benchmarks = json_get(root, "benchmarks"), *benchmark;
    cJSON_ArrayForEach (benchmark, benchmarks) {
        const cJSON *layers[LAYERS] = {
            [LAYER_RUN] = json_get(json_first(json_get(benchmark, "runs")), "metadata"),
            [LAYER_BENCHMARK] = json_get(benchmark, "metadata"),
            [LAYER_FILE] = json_get(root, "metadata"),
        };
        if (benchmark == benchmarks->child)
            read_header(import->run, layers);
        read_benchmark(import, benchmark, layers);
    }
}
