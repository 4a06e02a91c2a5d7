/* pytest-benchmark's JSON, from --benchmark-json or its storage folder. */
#include "import/formats/readers.h"

bool pytest_is_json(const cJSON *root)
{
    return cJSON_IsArray(json_get(root, "benchmarks")) &&
           (json_get(root, "machine_info") || json_get(root, "commit_info"));
}

static void read_machine(Run *run, const cJSON *info)
{
    const cJSON *cpu = json_get(info, "cpu");
    const char *model = json_get_string(cpu, json_get(cpu, "brand_raw") ? "brand_raw" : "brand");
    facts_machine(run, model, json_get_string(info, "machine"), json_get_number(cpu, "count"),
                  json_get_string(info, "node"));
    json_set_string(&run->machine, "os", json_get_string(info, "system"));
    json_set_string(&run->machine, "kernel", json_get_string(info, "release"));
    /* The rest describes Python, or was added by the user's pytest_benchmark_update_machine_info. */
    run->environment = cJSON_IsObject(info) ? json_copy(info) : NULL;
    static const char *const taken[] = {"cpu", "machine", "node", "system", "release", "processor", "python_build"};
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(run->environment, taken[i]);
}

static void read_commit(Run *run, const cJSON *info)
{
    if (!facts_commit(run, json_get_string(info, "id")))
        return;
    const char *branch = json_get_string(info, "branch");
    run->git.time = facts_time(json_get(info, "time"));
    run->git.dirty = cJSON_IsTrue(json_get(info, "dirty"));
    run->git.detached = g_strcmp0(branch, "(detached head)") == 0 || g_strcmp0(branch, "HEAD") == 0;
    if (branch && branch[0] != '(' && !run->git.detached)
        facts_git_key(run, "branch", branch);
}

static void read_benchmark(Import *import, cJSON *benchmark)
{
    Entry *entry = entry_new(import, json_get_string(benchmark, json_get(benchmark, "fullname") ? "fullname" : "name"));
    entry->group = g_strdup(json_get_string(benchmark, "group"));
    entry->params = facts_take_object(benchmark, "params");
    entry->metadata = facts_take_object(benchmark, "extra_info");
    const cJSON *stats = json_get(benchmark, "stats");
    SampleKind kind = kind_of_batch(json_get_number(stats, "iterations"));
    if (!entry_add_array(entry, MAIN_METRIC, "s", json_get(stats, "data"), kind))
        entry_add(entry, MAIN_METRIC, "s", json_get_number(stats, "median"), SAMPLE_SUMMARY);
}

void pytest_read_json(Import *import, cJSON *root)
{
    read_machine(import->run, json_get(root, "machine_info"));
    read_commit(import->run, json_get(root, "commit_info"));
    import->run->time = facts_time(json_get(root, "datetime"));
    cJSON *benchmark;
    cJSON_ArrayForEach (benchmark, json_get(root, "benchmarks"))
        read_benchmark(import, benchmark);
}
