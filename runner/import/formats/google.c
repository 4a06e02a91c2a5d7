/* Google Benchmark's JSON. Each repetition is a row, and its counters are metrics of their own. */
#include "import/formats/readers.h"

bool google_is_json(const cJSON *root)
{
    return cJSON_IsObject(json_get(root, "context")) && cJSON_IsArray(json_get(root, "benchmarks"));
}

static void read_context(Run *run, const cJSON *context)
{
    /* Read here, or different on every run. */
    static const char *const not_metadata[] = {"date",
                                               "host_name",
                                               "num_cpus",
                                               "caches",
                                               "load_avg",
                                               "mhz_per_cpu",
                                               "cpu_scaling_enabled",
                                               "library_build_type",
                                               "library_version",
                                               "json_schema_version",
                                               "executable",
                                               "aslr_enabled",
                                               NULL};
    run->time = facts_time(json_get(context, "date"));
    facts_machine(run, NULL, NULL, json_get_number(context, "num_cpus"), json_get_string(context, "host_name"));
    facts_copy(&run->machine, context, "caches", NULL);
    facts_copy(&run->environment, context, "executable", "library_version", "library_build_type", "cpu_scaling_enabled",
               "aslr_enabled", NULL);
    run->metadata = cJSON_CreateObject();
    const cJSON *item;
    cJSON_ArrayForEach (item, context)
        if (!g_strv_contains(not_metadata, item->string) &&
            !facts_git_key(run, item->string, cJSON_GetStringValue(item)))
            cJSON_AddItemToObject(run->metadata, item->string, json_copy(item));
}

Entry *google_entry(Import *import, const char *name, const char *scope)
{
    bool is_new;
    Entry *entry = entry_for(import, name, scope, &is_new);
    if (is_new)
        entry_parse_path(entry, entry->name, ':');
    return entry;
}

static const char *counter_unit(const char *counter)
{
    if (g_str_equal(counter, "bytes_per_second"))
        return "bytes/s";
    if (g_str_equal(counter, "items_per_second"))
        return "items/s";
    static const char *const sizes[] = {"max_bytes_used", "total_allocated_bytes", "net_heap_growth", NULL};
    return g_strv_contains(sizes, counter) ? "bytes" : "count";
}

static void read_figures(Entry *entry, const cJSON *row, SampleKind kind)
{
    static const char *const not_counters[] = {
        "real_time",        "cpu_time", "iterations", "family_index", "per_family_instance_index", "repetitions",
        "repetition_index", "threads",  NULL};
    const char *unit = json_get(row, "time_unit") ? json_get_string(row, "time_unit") : "ns";
    entry_add(entry, MAIN_METRIC, unit, json_get_number(row, "real_time"), kind);
    if (json_get(row, "cpu_time"))
        entry_add(entry, "cpu_time", unit, json_get_number(row, "cpu_time"), kind);
    const cJSON *item;
    cJSON_ArrayForEach (item, row)
        if (cJSON_IsNumber(item) && !g_strv_contains(not_counters, item->string))
            entry_add(entry, item->string, counter_unit(item->string), item->valuedouble, kind);
    if (!entry->metadata)
        facts_copy(&entry->metadata, row, "label", NULL);
}

static bool is_aggregate(const cJSON *row)
{
    return json_has_string(row, "run_type", "aggregate");
}

char *google_aggregate_ending(const char *name)
{
    static const char *const endings[] = {"_mean", "_median", "_stddev", "_cv", NULL};
    char *ending = name ? strrchr(name, '_') : NULL;
    return ending && g_strv_contains(endings, ending) ? ending : NULL;
}

/* Old versions write no run_type: an aggregate follows its repetitions, under their name with an ending. */
static bool is_unmarked_aggregate(const Import *import, const cJSON *row)
{
    const char *name = json_get(row, "run_type") ? NULL : json_get_string(row, "name");
    const char *ending = google_aggregate_ending(name);
    if (!ending || !import->entries->len)
        return false;
    const Entry *last = import->entries->pdata[import->entries->len - 1];
    return g_str_has_prefix(name, last->name) && name + strlen(last->name) == ending;
}

static void read_row(Import *import, const cJSON *row)
{
    if (is_unmarked_aggregate(import, row))
        return;
    if (is_aggregate(row) && !json_has_string(row, "aggregate_name", "median"))
        return;
    /* A benchmark registered twice under one name is two families. */
    char family[NUMBER_TEXT_SIZE] = "";
    if (isfinite(json_get_number(row, "family_index")))
        family[number_text(family, json_get_number(row, "family_index"))] = '\0';
    Entry *entry = google_entry(import, json_get_string(row, json_get(row, "run_name") ? "run_name" : "name"), family);

    bool failed = cJSON_IsTrue(json_get(row, "error_occurred"));
    const char *message = json_get_string(row, failed ? "error_message" : "skip_message");
    if (failed || cJSON_IsTrue(json_get(row, "skipped")))
        entry_report(entry, failed, "%s%s%s", failed ? "failed" : "skipped", message ? ": " : "",
                     message ? message : "");
    else if (!is_aggregate(row) && json_get_number(row, "iterations") == 0)
        entry_report(entry, false, "ran no iteration");
    else if (json_get(row, "real_time"))
        read_figures(entry, row,
                     is_aggregate(row) ? SAMPLE_SUMMARY : kind_of_batch(json_get_number(row, "iterations")));
}

void google_read_json(Import *import, cJSON *root)
{
    read_context(import->run, json_get(root, "context"));
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(root, "benchmarks"))
        read_row(import, row);
}

/* Moves past the words, and the space before each. */
static bool skip_words(const char *text, size_t *offset, const char *const *words)
{
    size_t at = *offset;
    for (; *words; at += strlen(*words++)) {
        at += strspn(text + at, " \t\r\n");
        if (strncmp(text + at, *words, strlen(*words)) != 0)
            return false;
    }
    *offset = at + strspn(text + at, " \t\r\n");
    return true;
}

#define SKIP(text, offset, ...) skip_words(text, offset, (const char *[]){__VA_ARGS__, NULL})

bool google_read_by_rows(Import *import, const Format *format, const char *text, size_t length, size_t *offset)
{
    size_t at = *offset;
    g_autoptr(cJSON) context =
        SKIP(text, &at, "{", "\"context\"", ":") ? json_parse_next(text, length, &at, FILE_JSON, NULL) : NULL;
    if (!cJSON_IsObject(context) || !SKIP(text, &at, ",", "\"benchmarks\"", ":", "["))
        return false;
    import_open_run(import, format);
    read_context(import->run, context);
    do {
        g_autoptr(cJSON) row = json_parse_next(text, length, &at, FILE_JSON, NULL);
        if (!row)
            break;
        read_row(import, row);
        if (SKIP(text, &at, "]", "}")) {
            *offset = at;
            return true;
        }
    } while (SKIP(text, &at, ","));
    /* No rows, further members or a fault: parsing it whole finds the end, or names the field and the cause. */
    cJSON_Delete(import_parse_json(import, text, length, offset));
    return true;
}
