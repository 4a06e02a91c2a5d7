/* tinybench's results, dumped as an array of {name, ...task.result}, and vitest's JSON, which wraps them. */
#include "import/formats/readers.h"

#define FEWEST_STEPS 10 /* of the clock, in a median that says more than the mean does */

/* Whether each figure that is one of the samples falls on a multiple of `step`. */
static bool falls_on_steps(const cJSON *latency, double step)
{
    static const char *const names[] = {"min", "max", "p75", "p99", "p995", "p999"};
    size_t found = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        double steps = json_get_number(latency, names[i]) / step;
        if (fabs(steps - round(steps)) > 1e-3)
            return false;
        found += !isnan(steps);
    }
    return found >= 4;
}

/* Browsers round their clocks to these steps, in ms. The median of quick calls is then 0, or a step or two, and stands
 * still while the code slows down. The mean over many calls does not. */
static bool clock_is_too_coarse(const cJSON *latency, double median)
{
    static const double steps[] = {1, 0.1, 0.02, 0.005};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (median < FEWEST_STEPS * steps[i] && falls_on_steps(latency, steps[i]))
            return true;
    return median == 0;
}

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
        return;
    }
    const char *centre = json_get(latency, "median") ? "median" : json_get(latency, "p50") ? "p50" : "mean";
    double median = n ? samples[n / 2] : json_get_number(latency, centre), mean = json_get_number(latency, "mean");
    if (mean > 0 && clock_is_too_coarse(latency, median)) {
        entry_add(entry, MAIN_METRIC, "ms", mean, SAMPLE_SUMMARY);
        json_set_string(&entry->metadata, "value", "the mean: the clock is too coarse for a median");
    } else if (n) {
        entry_add_sorted(entry, "ms", samples, n, SAMPLE_CALL);
    } else {
        entry_add(entry, MAIN_METRIC, "ms", median, SAMPLE_SUMMARY);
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
    if (cJSON_IsArray(json_get(root, "testResults")))
        return true;
    return cJSON_IsArray(files) && (!files->child || json_get(files->child, "groups"));
}

static void read_group(Import *import, const char *group_name, const cJSON *tasks)
{
    const cJSON *task;
    cJSON_ArrayForEach (task, tasks) {
        const char *name = json_get_string(task, "name");
        g_autofree char *full_name = group_name && name ? g_strconcat(group_name, " > ", name, NULL) : g_strdup(name);
        Entry *entry = entry_new(import, full_name);
        entry->group = g_strdup(group_name);
        read_task(entry, task);
    }
}

/* From vitest 5, benchmarks run inside tests. A file's path is that of one machine, so only its last part is kept. */
static void read_test_file(Import *import, const cJSON *file)
{
    g_autofree char *file_name = g_strdup(json_get_string(file, "name") ? json_get_string(file, "name") : "");
    const char *last = strrchr(g_strdelimit(file_name, "\\", '/'), '/');
    last = last ? last + 1 : file_name;
    const cJSON *test, *group;
    cJSON_ArrayForEach (test, json_get(file, "assertionResults")) {
        bool failed = json_has_string(test, "status", "failed");
        if (failed && !json_first(json_get(test, "benchmarks"))) {
            g_autofree char *name = g_strjoin(" > ", last, json_get_string(test, "fullName"), NULL);
            const char *message = cJSON_GetStringValue(json_first(json_get(test, "failureMessages")));
            message = message ? message : "";
            entry_report(entry_new(import, name), true, "failed: %.*s", (int)strcspn(message, "\n"), message);
        }
        cJSON_ArrayForEach (group, json_get(test, "benchmarks")) {
            g_autofree char *name = g_strjoin(" > ", last, json_get_string(group, "name"), NULL);
            read_group(import, name, json_get(group, "tasks"));
        }
    }
    if (json_has_string(file, "status", "failed") && !json_first(json_get(file, "assertionResults")))
        entry_report(entry_new(import, last), true, "failed: %s",
                     json_get_string(file, "message") ? json_get_string(file, "message") : "it did not load");
}

void vitest_read_json(Import *import, cJSON *root)
{
    const cJSON *file, *group;
    cJSON_ArrayForEach (file, json_get(root, "files"))
        cJSON_ArrayForEach (group, json_get(file, "groups"))
            read_group(import, json_get_string(group, "fullName"), json_get(group, "benchmarks"));
    cJSON_ArrayForEach (file, json_get(root, "testResults"))
        read_test_file(import, file);
}
