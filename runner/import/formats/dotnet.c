/* BenchmarkDotNet's JSON exports, full and brief. */
#include "import/formats/readers.h"

#define MOST_PARAMETERS 64

bool dotnet_is_json(const cJSON *root)
{
    return json_get(root, "HostEnvironmentInfo") && cJSON_IsArray(json_get(root, "Benchmarks"));
}

static void read_host(Run *run, const cJSON *host)
{
    const cJSON *processor = json_get(host, "ProcessorName");
    const char *cpu = cJSON_IsObject(processor) ? json_get_string(processor, "Value") : cJSON_GetStringValue(processor);
    double cores = json_get_number(host, json_get(host, "LogicalCoreCount") ? "LogicalCoreCount" : "ProcessorCount");
    facts_machine(run, cpu, json_get_string(host, "Architecture"), cores, NULL);
    json_set_string(&run->machine, "os", json_get_string(host, "OsVersion"));
    facts_copy(&run->environment, host, "BenchmarkDotNetVersion", "RuntimeVersion", "ClrVersion", "Configuration",
               NULL);
}

static char *full_name(const cJSON *benchmark)
{
    if (json_get_string(benchmark, "FullName"))
        return g_strdup(json_get_string(benchmark, "FullName"));
    static const char *const keys[] = {"Namespace", "Type", "Method"};
    GString *name = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_get_string(benchmark, keys[i]))
            g_string_append_printf(name, "%s%s", name->len ? "." : "", json_get_string(benchmark, keys[i]));
    return g_string_free(name, false);
}

/* "Rows=10&Kind=Dense". */
static void read_parameters(Entry *entry, const char *text)
{
    g_auto(GStrv) pairs = g_strsplit(text ? text : "", "&", MOST_PARAMETERS);
    for (char **pair = pairs; *pair; pair++) {
        char *equals = strchr(*pair, '=');
        if (equals) {
            *equals = '\0';
            json_set_string(&entry->params, *pair, equals + 1);
        }
    }
}

/* "Type.Method: JOB [parameters]". A job with no name of its own is called Job-ABCDEF(settings), with letters that
 * can change from run to run. */
static void read_job(Entry *entry, const cJSON *benchmark)
{
    const char *display = json_get_string(benchmark, "DisplayInfo");
    const char *title = json_get_string(benchmark, "MethodTitle"); /* which may itself hold ": " */
    const char *after_title = display && title ? strstr(display, title) : NULL;
    const char *colon = display ? strstr(after_title ? after_title + strlen(title) : display, ": ") : NULL;
    if (!colon)
        return;
    const char *start = colon + strlen(": "), *end = strstr(start, " [");
    g_autofree char *job = g_strndup(start, end ? (size_t)(end - start) : strlen(start));
    bool is_unnamed = g_str_has_prefix(job, "Job-") && strspn(job + 4, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 6;
    const char *stable = is_unnamed ? job + strlen("Job-ABCDEF") : job;
    if (*stable && !g_str_equal(job, "DefaultJob"))
        json_set_string(&entry->params, "job", stable);
}

static void read_times(Entry *entry, const cJSON *benchmark)
{
    const cJSON *statistics = json_get(benchmark, "Statistics"), *row;
    size_t n = 0;
    cJSON_ArrayForEach (row, json_get(benchmark, "Measurements")) {
        if (!json_has_string(row, "IterationMode", "Workload") || !json_has_string(row, "IterationStage", "Result"))
            continue;
        double calls = json_get_number(row, "Operations");
        entry_add(entry, MAIN_METRIC, "ns", json_get_number(row, "Nanoseconds") / calls, kind_of_batch(calls));
        n++;
    }
    if (n || entry_add_array(entry, MAIN_METRIC, "ns", json_get(statistics, "OriginalValues"), SAMPLE_BATCH_MEAN))
        json_set_string(&entry->metadata, "outliers", "removed by BenchmarkDotNet, unless its job says otherwise");
    else
        entry_add(entry, MAIN_METRIC, "ns", json_get_number(statistics, "Median"), SAMPLE_SUMMARY);
}

static void read_diagnosers(Entry *entry, const cJSON *benchmark)
{
    double allocated = json_get_number(json_get(benchmark, "Memory"), "BytesAllocatedPerOperation");
    if (isfinite(allocated))
        entry_add(entry, "allocated", "bytes", allocated, SAMPLE_SUMMARY);
    const cJSON *metric;
    cJSON_ArrayForEach (metric, json_get(benchmark, "Metrics")) {
        const cJSON *descriptor = json_get(metric, "Descriptor");
        const char *id = json_get_string(descriptor, "Id"), *unit = json_get_string(descriptor, "Unit");
        double value = json_get_number(metric, "Value");
        if (!id || !isfinite(value) || (g_str_equal(id, "Allocated Memory") && isfinite(allocated)))
            continue;
        entry_add(entry, id, unit && !g_str_equal(unit, "Count") ? unit : "count", value, SAMPLE_SUMMARY);
        entry_set_better(entry,
                         cJSON_IsTrue(json_get(descriptor, "TheGreaterTheBetter")) ? BETTER_HIGHER : BETTER_LOWER);
    }
}

void dotnet_read_json(Import *import, cJSON *root)
{
    read_host(import->run, json_get(root, "HostEnvironmentInfo"));
    const cJSON *benchmark;
    cJSON_ArrayForEach (benchmark, json_get(root, "Benchmarks")) {
        g_autofree char *name = full_name(benchmark);
        Entry *entry = entry_new(import, name);
        entry->group = g_strdup(json_get_string(benchmark, "Type"));
        read_parameters(entry, json_get_string(benchmark, "Parameters"));
        read_job(entry, benchmark);
        if (!cJSON_IsObject(json_get(benchmark, "Statistics"))) {
            entry_report(entry, true, "failed");
            continue;
        }
        read_times(entry, benchmark);
        read_diagnosers(entry, benchmark);
    }
}
