/* tinybench's results, dumped as an array of {name, ...task.result}, and vitest's --outputJson, which wraps them. */
#include "import/formats/readers.h"

static void read_task(Entry *entry, const cJSON *task)
{
    if (cJSON_IsObject(json_get(task, "result")))
        task = json_get(task, "result");
    const cJSON *latency = json_get(task, "latency") ? json_get(task, "latency") : task;
    const cJSON *error = json_get(task, "error");
    size_t n;
    g_autofree double *samples = json_take_numbers(json_get(latency, "samples"), &n);
    if ((error && !cJSON_IsNull(error)) || (!n && isnan(json_get_number(latency, "mean")))) {
        const char *message = cJSON_IsString(error) ? cJSON_GetStringValue(error) : json_get_string(error, "message");
        entry_report(entry, error && !cJSON_IsNull(error), "failed%s%s", message ? ": " : " or skipped",
                     message ? message : "");
    } else if (n) {
        entry_add_sorted(entry, "ms", samples, n, SAMPLE_CALL);
    } else {
        const char *centre = json_get(latency, "median") ? "median" : json_get(latency, "p50") ? "p50" : "mean";
        entry_add(entry, MAIN_METRIC, "ms", json_get_number(latency, centre), SAMPLE_SUMMARY);
    }
}

bool tinybench_is_json(const cJSON *root)
{
    for (const cJSON *task = cJSON_IsArray(root) ? root->child : NULL; task; task = task->next) {
        const cJSON *result = cJSON_IsObject(json_get(task, "result")) ? json_get(task, "result") : task;
        /* "samples" alone is too common a word to vouch for milliseconds. */
        bool has_statistics = json_get(result, "hz") || json_get(result, "period") ||
                              (json_get(result, "samples") && json_get(result, "mean")) || json_get(result, "error") ||
                              cJSON_IsObject(json_get(result, "latency"));
        if (json_get_string(task, "name") && has_statistics)
            return true;
    }
    return false;
}

void tinybench_read_json(Import *import, cJSON *root)
{
    facts_copy(&import->run->environment, root->child, "runtime", "runtimeVersion", NULL);
    const cJSON *task;
    cJSON_ArrayForEach (task, root)
        read_task(entry_new(import, json_get_string(task, "name")), task);
}

bool vitest_is_json(const cJSON *root)
{
    const cJSON *files = json_get(root, "files");
    return cJSON_IsArray(files) && (!files->child || json_get(files->child, "groups"));
}

static void read_group(Import *import, const cJSON *group)
{
    const char *group_name = json_get_string(group, "fullName");
    const cJSON *task;
    cJSON_ArrayForEach (task, json_get(group, "benchmarks")) {
        const char *name = json_get_string(task, "name");
        g_autofree char *full_name = group_name && name ? g_strconcat(group_name, " > ", name, NULL) : g_strdup(name);
        Entry *entry = entry_new(import, full_name);
        entry->group = g_strdup(group_name);
        read_task(entry, task);
    }
}

void vitest_read_json(Import *import, cJSON *root)
{
    const cJSON *file, *group;
    cJSON_ArrayForEach (file, json_get(root, "files"))
        cJSON_ArrayForEach (group, json_get(file, "groups"))
            read_group(import, group);
}
