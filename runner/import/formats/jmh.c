/* JMH's JSON and CSV, in its four modes. Every time becomes the time of one call. */
#include "core/base/limits.h"
#include "import/formats/readers.h"
#include "import/reader/sheet.h"

#define PARAM_PREFIX "param: "

/* JMH writes an empty array when every benchmark has failed. */
bool jmh_is_json(const cJSON *root)
{
    return cJSON_IsArray(root) && (!root->child || json_get(root->child, "primaryMetric"));
}

void jmh_describe(Entry *entry, const char *mode, double threads)
{
    const char *method = strrchr(entry->name, '.');
    if (method && !entry->group)
        entry->group = g_strndup(entry->name, method - entry->name);
    /* The user's own parameters keep their names. */
    json_set_string(&entry->params, json_get(entry->params, "mode") ? "jmh_mode" : "mode", mode);
    if (threads > 1)
        json_set_number(&entry->params, json_get(entry->params, "threads") ? "jmh_threads" : "threads", threads);
}

static cJSON *histogram_of(const cJSON *benchmark)
{
    return json_unpack(json_get(json_get(benchmark, "primaryMetric"), "rawDataHistogram"));
}

/* The calls that one iteration's [value, count] pairs stand for. NAN if a count is not one. */
static double count_calls(const cJSON *iteration)
{
    double total = 0;
    const cJSON *pair;
    cJSON_ArrayForEach (pair, iteration) {
        double count = cJSON_GetNumberValue(cJSON_GetArrayItem(pair, 1));
        total += count >= 0 && count == floor(count) ? count : NAN;
    }
    return total;
}

/* Runs before anything is expanded, since a few bytes can stand for any number of samples. */
static void check_histograms(Import *import, const cJSON *root)
{
    const cJSON *benchmark, *fork, *iteration;
    cJSON_ArrayForEach (benchmark, root) {
        double calls = 0;
        const cJSON *histogram = histogram_of(benchmark);
        cJSON_ArrayForEach (fork, histogram)
            cJSON_ArrayForEach (iteration, fork)
                calls += count_calls(iteration);
        const char *name = json_get_string(benchmark, "benchmark");
        name = name ? name : "a benchmark";
        if (isnan(calls))
            import_fail(import, "%s: rawDataHistogram has a count that is not a whole number", name);
        else if (calls > LIMIT_SAMPLES)
            import_fail(import, "%s: its histogram holds %.0f samples, and the limit is %d", name, calls,
                        LIMIT_SAMPLES);
        else if ((import->expanded += (size_t)calls) > IMPORT_LIMIT_EXPANDED)
            import_fail(import, "the histograms hold more than the limit of %d samples", IMPORT_LIMIT_EXPANDED);
    }
}

static void expand(Entry *entry, const char *unit, const cJSON *iteration, double batch)
{
    g_autofree double *values = g_new(double, (size_t)count_calls(iteration));
    size_t n = 0;
    const cJSON *pair;
    cJSON_ArrayForEach (pair, iteration)
        for (size_t left = (size_t)pair->child->next->valuedouble; left > 0; left--)
            values[n++] = cJSON_GetNumberValue(pair->child) / batch;
    entry_add_sorted(entry, unit, values, n, kind_of_batch(batch));
}

static void read_primary(Entry *entry, const cJSON *benchmark, const char *mode, double threads)
{
    const cJSON *primary = json_get(benchmark, "primaryMetric");
    const char *unit = json_get_string(primary, "scoreUnit");
    double batch = fmax(1, json_get_number(benchmark, "measurementBatchSize"));
    /* A rate is summed over the threads, and counts batches. */
    double divisor = g_strcmp0(mode, "thrpt") == 0 ? threads / batch : batch;
    SampleKind kind = g_strcmp0(mode, "ss") == 0 ? kind_of_batch(batch) : SAMPLE_BATCH_MEAN;
    const cJSON *histogram = histogram_of(benchmark), *iteration;
    cJSON *fork;
    cJSON_ArrayForEach (fork, histogram)
        cJSON_ArrayForEach (iteration, fork)
            expand(entry, unit, iteration, batch);
    cJSON_ArrayForEach (fork, json_get(primary, "rawData")) {
        size_t n;
        g_autofree double *scores = json_take_numbers(fork, &n);
        for (size_t i = 0; i < n; i++)
            entry_add(entry, MAIN_METRIC, unit, scores[i] / divisor, kind);
    }
    const cJSON *median = json_get(json_get(primary, "scorePercentiles"), "50.0");
    entry_add(entry, MAIN_METRIC, unit, cJSON_GetNumberValue(median ? median : json_get(primary, "score")) / divisor,
              SAMPLE_SUMMARY);
}

/* Older versions put a dot before a secondary metric's name, and the method before that of a percentile. */
static const char *after_dot(const char *label)
{
    const char *dot = g_strrstr(label, "·");
    return dot ? dot + strlen("·") : label;
}

/* The percentile that a secondary metric such as "p0.99" is, or NAN. */
static double percentile_of(const char *label)
{
    const char *name = after_dot(label);
    return g_str_has_prefix(name, "p0.") || g_str_has_prefix(name, "p1.") ? 100 * g_ascii_strtod(name + 1, NULL) : NAN;
}

static void add_secondary(Entry *entry, const char *label, const char *unit, double score)
{
    const char *name = g_str_has_prefix(label, "·") ? label + strlen("·") : label;
    if (isnan(percentile_of(label)) && isfinite(score))
        entry_add(entry, g_str_equal(name, "time") ? "secondary_time" : name, unit, score, SAMPLE_SUMMARY);
}

void jmh_read_json(Import *import, cJSON *root)
{
    check_histograms(import, root);
    facts_copy(&import->run->environment, root->child, "jmhVersion", "jdkVersion", "vmName", "vmVersion", NULL);
    for (cJSON *benchmark = root->child; benchmark && !import->error; benchmark = benchmark->next) {
        Entry *entry = entry_new(import, json_get_string(benchmark, "benchmark"));
        const char *mode = json_get_string(benchmark, "mode");
        double threads = fmax(1, json_get_number(benchmark, "threads"));
        entry->params = facts_take_object(benchmark, "params");
        jmh_describe(entry, mode, threads);
        facts_copy(&entry->metadata, benchmark, "forks", "jvmArgs", "warmupIterations", "warmupTime", "measurementTime",
                   "measurementBatchSize", NULL);
        read_primary(entry, benchmark, mode, threads);
        const cJSON *metric;
        cJSON_ArrayForEach (metric, json_get(benchmark, "secondaryMetrics"))
            if (metric->string)
                add_secondary(entry, metric->string, json_get_string(metric, "scoreUnit"),
                              json_get_number(metric, "score"));
    }
}

static const char *const titles[] = {"score", "benchmark", "mode", "threads", "samples", "unit", NULL};

bool jmh_is_text(const char *text, const ImportOptions *options)
{
    return sheet_has_titles(text, titles);
}

static const char *cell_of(const Sheet *sheet, char *const *cells, const char *title)
{
    return cells[sheet_column(sheet->header, title)];
}

/* The benchmark that the rows are of, and how many calls it sampled. */
typedef struct {
    Entry *entry;
    double count;
} Current;

static Entry *entry_of_row(Import *import, const Sheet *sheet, char *const *cells, double threads)
{
    Entry *entry = entry_new(import, cell_of(sheet, cells, "benchmark"));
    for (int i = 0; sheet->header[i]; i++)
        if (g_str_has_prefix(sheet->header[i], PARAM_PREFIX) && *cells[i])
            json_set_string(&entry->params, sheet->titles[i] + strlen(PARAM_PREFIX), cells[i]);
    jmh_describe(entry, cell_of(sheet, cells, "mode"), threads);
    return entry;
}

/* A score is a mean. The rows "NAME:LABEL" that follow it are its secondary metrics, and in `sample` its percentiles.
 */
static void read_row(Import *import, const Sheet *sheet, char *const *cells, void *data)
{
    Current *current = data;
    const char *name = cell_of(sheet, cells, "benchmark"), *unit = cell_of(sheet, cells, "unit");
    double score = sheet_figure(import, sheet, cells[sheet->value_column]);
    size_t length = current->entry ? strlen(current->entry->name) : 0;
    if (length && strncmp(name, current->entry->name, length) == 0 && name[length] == ':') {
        const char *label = name + length + 1, *method = strrchr(current->entry->name, '.');
        /* In a group of threads, each member has percentiles of its own too. */
        bool is_own = after_dot(label) == label || (method && g_str_has_prefix(label, method + 1));
        entry_add_percentile(current->entry, MAIN_METRIC, unit,
                             (GivenPercentile){is_own ? percentile_of(label) : NAN, score}, current->count);
        add_secondary(current->entry, label, unit, score);
        return;
    }
    double threads = fmax(1, sheet_figure(import, sheet, cell_of(sheet, cells, "threads")));
    *current = (Current){entry_of_row(import, sheet, cells, threads),
                         sheet_count(import, sheet, cell_of(sheet, cells, "samples"))};
    entry_add(current->entry, MAIN_METRIC, unit,
              g_str_equal(cell_of(sheet, cells, "mode"), "thrpt") ? score / threads : score, SAMPLE_SUMMARY);
}

void jmh_read_text(Import *import, const char *text)
{
    g_autoptr(Sheet) sheet = sheet_open_titled(text, titles);
    sheet_read(import, sheet, read_row, &(Current){0});
}
