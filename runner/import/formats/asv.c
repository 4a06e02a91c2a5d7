/* One commit's results from airspeed velocity, versions 1 and 2. The benchmarks.json of the results folder, where it
 * is at hand, supplies the units and the names of the parameters. */
#include "import/formats/readers.h"

#define VERSION_CHARACTERS 12
#define MOST_PARAMETERS 64

/* One benchmark's columns. Each but `params` and `version` has an element for each combination of parameters. */
typedef struct {
    cJSON *result, *params, *version, *number, *samples;
} Columns;

bool asv_is_json(const cJSON *root)
{
    return json_get_string(root, "commit_hash") && cJSON_IsObject(json_get(root, "results"));
}

static cJSON *column(const cJSON *root, const cJSON *row, const char *name)
{
    if (!cJSON_IsArray(row))
        return json_get(row, name);
    cJSON *cell = row->child;
    for (const cJSON *title = json_first(json_get(root, "result_columns")); title && cell; title = title->next) {
        if (g_strcmp0(cJSON_GetStringValue(title), name) == 0)
            return cell;
        cell = cell->next;
    }
    return NULL;
}

static Columns read_columns(const cJSON *root, cJSON *row)
{
    bool is_bare = !cJSON_IsObject(row) && !(cJSON_IsArray(row) && json_get(root, "result_columns"));
    return (Columns){
        .result = json_unpack(is_bare ? row : column(root, row, "result")),
        .params = json_unpack(column(root, row, "params")),
        .version = is_bare ? NULL : column(root, row, "version"),
        .number = json_unpack(column(root, row, cJSON_IsObject(row) ? "stats" : "stats_number")),
        .samples = column(root, row, "samples"),
    };
}

static bool is_named(const char *name, const char *snake, const char *camel)
{
    const char *dot = strrchr(name, '.'), *last = dot ? dot + 1 : name;
    return g_str_has_prefix(last, snake) ||
           (g_str_has_prefix(last, camel) && (g_ascii_isupper(last[strlen(camel)]) || last[strlen(camel)] == '_'));
}

static const char *unit_of(const char *name, const cJSON *description, const char **metric)
{
    *metric = MAIN_METRIC;
    if (is_named(name, "time_", "Time") || is_named(name, "timeraw_", "Timeraw"))
        return "s";
    bool is_peak = is_named(name, "peakmem_", "PeakMem");
    if (is_peak || is_named(name, "mem_", "Mem")) {
        *metric = is_peak ? "peak_rss" : "size";
        return "bytes";
    }
    return json_get_string(description, "unit") ? json_get_string(description, "unit") : "unit";
}

/* One parameter's place as the combinations go by, the last parameter turning fastest. */
typedef struct {
    const cJSON *values, *current;
    const char *name;
} Axis;

static int set_axes(Axis axes[MOST_PARAMETERS], const cJSON *params, const cJSON *description)
{
    int count = 0;
    const cJSON *name = json_first(json_get(description, "param_names"));
    for (const cJSON *values = json_first(params); values && count < MOST_PARAMETERS; values = values->next) {
        axes[count++] = (Axis){values, values->child, cJSON_GetStringValue(name)};
        name = name ? name->next : NULL;
    }
    return count;
}

static void next_combination(Axis *axes, int count)
{
    for (Axis *axis = axes + count; axis-- > axes;) {
        if (axis->current && (axis->current = axis->current->next))
            return;
        axis->current = axis->values->child;
    }
}

/* A value is a Python repr, of which a string's quotes are dropped. */
static void set_params(Entry *entry, const Axis *axes, int count)
{
    for (int i = 0; i < count; i++) {
        g_autofree char *unnamed = g_strdup_printf("param%d", i + 1);
        g_autofree char *value = json_display(axes[i].current);
        size_t length = strlen(value);
        bool is_quoted = length >= 2 && value[0] == '\'' && value[length - 1] == '\'';
        value[length - is_quoted] = '\0';
        json_set_string(&entry->params, axes[i].name ? axes[i].name : unnamed, value + is_quoted);
    }
}

static void read_benchmark(Import *import, const cJSON *root, cJSON *row, const cJSON *description)
{
    Columns columns = read_columns(root, row);
    const char *metric, *unit = unit_of(row->string, description, &metric);
    const char *version = cJSON_GetStringValue(columns.version), *dot = strrchr(row->string, '.');
    if (!version)
        version = json_get_string(json_get(root, "benchmark_version"), row->string);
    Axis axes[MOST_PARAMETERS];
    int count = set_axes(axes, columns.params, description);

    bool is_list = cJSON_IsArray(columns.result);
    const cJSON *result = is_list ? columns.result->child : columns.result, *number = json_first(columns.number);
    cJSON *samples = columns.samples ? columns.samples->child : NULL;
    do {
        guint before = import->entries->len;
        Entry *entry = entry_new(import, row->string);
        entry->group = dot ? g_strndup(row->string, dot - row->string) : NULL;
        entry->version = version ? g_strndup(version, VERSION_CHARACTERS) : NULL;
        set_params(entry, axes, is_list ? count : 0);
        /* asv times each commit in every environment of its matrix. */
        json_set_string(&entry->params, "asv_env", json_get_string(root, "env_name"));
        double calls = cJSON_IsObject(number) ? json_get_number(number, "number") : cJSON_GetNumberValue(number);
        if (!cJSON_IsNumber(result) || isnan(result->valuedouble))
            entry_report(entry, !cJSON_IsNumber(result), cJSON_IsNumber(result) ? "skipped" : "failed");
        else if (!entry_add_array(entry, metric, unit, samples, kind_of_batch(calls)))
            entry_add(entry, metric, unit, result->valuedouble, SAMPLE_SUMMARY);
        import_forgive_row(import, before);
        next_combination(axes, count);
        number = number ? number->next : NULL;
        samples = samples ? samples->next : NULL;
    } while (is_list && result && (result = result->next));
}

static void read_header(Run *run, const cJSON *root)
{
    const cJSON *params = json_get(root, "params");
    const char *cores_text = json_get_string(params, "num_cpu");
    double cores = cores_text ? g_ascii_strtod(cores_text, NULL) : json_get_number(params, "num_cpu");
    facts_commit(run, json_get_string(root, "commit_hash"));
    run->git.time = facts_time(json_get(root, "date"));
    facts_machine(run, json_get_string(params, "cpu"), json_get_string(params, "arch"), cores,
                  json_get_string(params, "machine"));
    facts_copy(&run->machine, params, "os", "ram", NULL);
    facts_copy(&run->environment, root, "python", "requirements", "env_vars", NULL);
}

void asv_read_json(Import *import, cJSON *root)
{
    read_header(import->run, root);
    const cJSON *index = import_side_json(import, "../benchmarks.json"), *description;
    g_autoptr(GHashTable) descriptions = g_hash_table_new(g_str_hash, g_str_equal);
    for (description = cJSON_IsObject(index) ? index->child : NULL; description; description = description->next)
        g_hash_table_insert(descriptions, description->string, (void *)description);
    cJSON *row;
    cJSON_ArrayForEach (row, json_get(root, "results")) {
        int64_t started = facts_time(column(root, row, "started_at"));
        if (started && (!import->run->time || started < import->run->time))
            import->run->time = started;
        if (!import->error)
            read_benchmark(import, root, row, g_hash_table_lookup(descriptions, row->string));
    }
    if (!import->run->time)
        import->run->time = facts_time(json_first(json_get(root, "started_at")));
}
