/* Gathers the figures that a reader finds, and turns them into results. */
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/redact.h"
#include "import/reader/internal.h"
#include <math.h>

#define SHUFFLE_SEED 1

/* One metric of an entry. */
typedef struct {
    char *metric;
    const char *unit; /* as stored */
    double *values;
    size_t n, capacity;
    size_t dropped; /* values that were not finite */
    SampleKind kind;
    bool better_is_stated;
    Better better;
} Measure;

static void measure_free(Measure *measure)
{
    g_free(measure->metric);
    g_free(measure->values);
    g_free(measure);
}

Entry *entry_new(Import *import, const char *name)
{
    Entry *entry = g_new0(Entry, 1);
    entry->import = import;
    entry->name = fit_name(g_strdup(name), LIMIT_NAME_BYTES);
    entry->measures = g_ptr_array_new_with_free_func((GDestroyNotify)measure_free);
    g_ptr_array_add(import->entries, entry);
    if (!entry->name) {
        import_fail(import, "benchmark number %u has no name", import->entries->len);
        entry->name = g_strdup("");
    }
    return entry;
}

Entry *entry_for(Import *import, const char *name, const char *scope, bool *is_new)
{
    g_autofree char *scoped = scope || !name ? g_strconcat(name ? name : "", "\x1f", scope, NULL) : NULL;
    const char *key = scoped ? scoped : name;
    Entry *entry = g_hash_table_lookup(import->entries_by_key, key);
    *is_new = !entry;
    if (!entry)
        g_hash_table_insert(import->entries_by_key, g_strdup(key), entry = entry_new(import, name));
    return entry;
}

void entry_free(Entry *entry)
{
    g_free(entry->name);
    g_free(entry->group);
    g_free(entry->version);
    cJSON_Delete(entry->params);
    cJSON_Delete(entry->metadata);
    g_ptr_array_unref(entry->measures);
    g_free(entry->problem);
    g_free(entry);
}

SampleKind kind_of_batch(double calls)
{
    return calls == 1 ? SAMPLE_CALL : SAMPLE_BATCH_MEAN;
}

static Measure *find_measure(Entry *entry, const char *metric, const char *unit, SampleKind kind)
{
    /* Only a time may be called that, and every metric needs a name. */
    if (is_blank(metric) || (g_str_equal(metric, "time") && !is_time(unit)))
        metric = "value";
    for (guint i = 0; i < entry->measures->len; i++) {
        Measure *measure = entry->measures->pdata[i];
        if (g_str_equal(measure->metric, metric) && g_str_equal(measure->unit, unit)) {
            entry->last_measure = i;
            return measure;
        }
    }
    if (entry->measures->len == IMPORT_LIMIT_METRICS) {
        import_fail(entry->import, "%s: has more than the limit of %d metrics", entry->name, IMPORT_LIMIT_METRICS);
        return NULL;
    }
    Measure *measure = g_new(Measure, 1);
    *measure = (Measure){.metric = g_strdup(metric), .unit = unit, .kind = kind};
    entry->last_measure = entry->measures->len;
    g_ptr_array_add(entry->measures, measure);
    return measure;
}

/* Makes room for n more values of this kind. False if they are not to be added. */
static bool admit(Entry *entry, Measure *measure, size_t n, SampleKind kind)
{
    if (kind == SAMPLE_SUMMARY && measure->kind != SAMPLE_SUMMARY && measure->n)
        return false;
    if (kind != SAMPLE_SUMMARY && measure->kind == SAMPLE_SUMMARY)
        measure->n = 0;
    if (!measure->n || kind == SAMPLE_BATCH_MEAN)
        measure->kind = kind;
    if (measure->n + n > LIMIT_SAMPLES) {
        import_fail(entry->import, "%s: has more than the limit of %d samples", entry->name, LIMIT_SAMPLES);
        return false;
    }
    if (measure->n + n > measure->capacity) {
        measure->capacity = MAX(measure->n + n, 2 * measure->capacity);
        measure->values = g_renew(double, measure->values, measure->capacity);
    }
    return true;
}

static void add_values(Entry *entry, const char *metric, const char *unit, const double *values, size_t n,
                       SampleKind kind)
{
    Import *import = entry->import;
    if (!unit)
        import_fail(import, "%s: has no unit", entry->name);
    if (!unit || !n || import->error)
        return;
    const Scale *scale = scale_find(import, unit);
    const Unit *per = metric == MAIN_METRIC ? scale->per : NULL;
    Measure *measure = find_measure(entry, metric ? metric : scale->main_metric, per ? "ns" : scale->unit, kind);
    if (!measure || !admit(entry, measure, n, kind))
        return;

    bool must_be_sound = g_str_equal(measure->metric, "time");
    for (size_t i = 0; i < n; i++) {
        double value = per ? per->factor / values[i] : scale->known ? unit_convert(scale->known, values[i]) : values[i];
        if (must_be_sound && (value < 0 || (isnan(value) && kind != SAMPLE_SUMMARY))) {
            import_fail(import, "%s: a time is %s", entry->name, value < 0 ? "negative" : "missing or not a number");
            return;
        }
        if (!isfinite(value) || (is_time(measure->unit) && value < 0)) {
            measure->dropped++;
            continue;
        }
        measure->values[measure->n++] = value;
        import->measured++;
    }
}

void entry_add(Entry *entry, const char *metric, const char *unit, double value, SampleKind kind)
{
    add_values(entry, metric, unit, &value, 1, kind);
}

size_t entry_add_array(Entry *entry, const char *metric, const char *unit, cJSON *array, SampleKind kind)
{
    size_t n;
    g_autofree double *values = json_take_numbers(array, &n);
    add_values(entry, metric, unit, values, n, kind);
    return n;
}

void entry_add_sorted(Entry *entry, const char *unit, double *values, size_t n, SampleKind kind)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SHUFFLE_SEED + n);
    for (size_t i = MIN(n, LIMIT_SAMPLES); i > 1; i--) {
        size_t other = (uint64_t)g_rand_int(random) * i >> 32;
        double value = values[i - 1];
        values[i - 1] = values[other];
        values[other] = value;
    }
    add_values(entry, MAIN_METRIC, unit, values, n, kind);
    json_set_string(&entry->metadata, "sample_order", "shuffled: the tool does not record it");
}

void entry_set_better(Entry *entry, Better better)
{
    if (!entry->measures->len)
        return;
    Measure *measure = entry->measures->pdata[entry->last_measure];
    measure->better_is_stated = true;
    measure->better = better;
}

void entry_report(Entry *entry, bool failed, const char *format, ...)
{
    entry->failed |= failed;
    if (entry->problem)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    redact_text(&problem);
    entry->problem = g_strndup(g_strstrip(problem), LIMIT_NAME_BYTES);
}

static void report(Entry *entry, const char *verb, const char *metric, const char *problem)
{
    Import *import = entry->import;
    g_autofree char *label = benchmark_label(entry->name, entry->params, metric);
    import_note(import, "%s %s: %s", verb, label, problem);
    if (!import->first_left_out)
        import->first_left_out = g_strdup_printf("%s: %s", label, problem);
}

static Better choose_better(const Entry *entry, const Measure *measure)
{
    const char *option = entry->import->options->better;
    if (is_time(measure->unit))
        return BETTER_LOWER;
    if (measure->better_is_stated)
        return measure->better;
    if (option)
        return g_str_equal(option, "higher") ? BETTER_HIGHER : BETTER_LOWER;
    return scale_guess_better(entry->name, measure->metric, measure->unit);
}

static Result *make_result(const Entry *entry, Measure *measure)
{
    Result *result = result_new(entry->name);
    g_free(result->metric);
    g_free(result->unit);
    result->metric = fit_name(g_strdup(measure->metric), LIMIT_LABEL_BYTES);
    result->unit = g_strdup(measure->unit);
    result->group = fit_name(g_strdup(entry->group), LIMIT_NAME_BYTES);
    result->version = fit_name(g_strdup(entry->version), LIMIT_LABEL_BYTES);
    result->params = json_copy(entry->params);
    result->better = choose_better(entry, measure);
    result->kind = measure->kind;
    if (measure->kind == SAMPLE_SUMMARY) {
        sort_values(measure->values, measure->n);
        result->value = measure->values[(measure->n - 1) / 2] / 2 + measure->values[measure->n / 2] / 2;
    } else {
        result->samples = g_renew(double, g_steal_pointer(&measure->values), measure->n);
        result->n = measure->n;
    }
    return result;
}

/* Numbers a repeated label with the parameter "occurrence", so that two results of one run never share a series.
 * `seen` counts each label. */
static void tell_apart(Result *result, GHashTable *seen)
{
    for (;;) {
        char *label = benchmark_label(result->benchmark, result->params, result->metric);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(seen, label)) + 1;
        g_hash_table_insert(seen, label, GUINT_TO_POINTER(count));
        if (count == 1)
            return;
        double earlier = json_get_number(result->params, "occurrence");
        json_set_number(&result->params, "occurrence", earlier > 0 && earlier < LIMIT_COUNT ? earlier + count : count);
        json_sort(result->params);
    }
}

/* A retry that passes replaces its failure. */
static void note_failure(const Entry *entry, bool passed, GHashTable *failures)
{
    g_autoptr(Result) result = result_new(entry->name);
    result->params = json_copy(entry->params);
    g_autofree char *identity = result_identity(result);
    if (passed) {
        g_hash_table_remove(failures, identity);
    } else if (entry->failed) {
        result->error = g_utf8_make_valid(entry->problem, -1);
        g_hash_table_replace(failures, g_steal_pointer(&identity), g_steal_pointer(&result));
    }
}

static void finish_entry(Entry *entry, GHashTable *seen)
{
    fit_params(&entry->params);
    fit_metadata(entry->import, &entry->metadata, entry->name);
    size_t kept = 0;
    for (guint i = 0; i < entry->measures->len; i++) {
        Measure *measure = entry->measures->pdata[i];
        if (measure->dropped && !entry->problem)
            report(entry, measure->n ? "left out part of" : "left out", measure->metric, "not a finite number");
        if (!measure->n)
            continue;
        Result *result = make_result(entry, measure);
        /* The metadata describes the benchmark, and goes with its first metric. */
        result->metadata = g_steal_pointer(&entry->metadata);
        tell_apart(result, seen);
        g_ptr_array_add(entry->import->run->results, result);
        kept++;
    }
    if (entry->import->options->failures)
        note_failure(entry, kept > 0, entry->import->options->failures);
    if (entry->problem || !entry->measures->len)
        report(entry, kept ? "left out part of" : "left out", NULL, entry->problem ? entry->problem : "no measurement");
}

static bool is_all_zero(const Measure *measure)
{
    for (size_t i = 0; i < measure->n; i++)
        if (measure->values[i] != 0)
            return false;
    return measure->n > 0;
}

void entries_refuse_zero_times(Import *import)
{
    for (guint i = 0; i < import->entries->len; i++) {
        const Entry *entry = import->entries->pdata[i];
        for (guint j = 0; j < entry->measures->len; j++) {
            const Measure *measure = entry->measures->pdata[j];
            if (g_str_equal(measure->metric, "time") && is_all_zero(measure))
                import_fail(import, "%s: every sample is zero, so nothing was timed; use a finer unit", entry->name);
        }
    }
}

void import_finish_run(Import *import)
{
    if (!import->run)
        return;
    size_t line = import->line;
    import->line = 0; /* what is wrong with a whole run is on no one line */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < import->entries->len && !import->error; i++)
        finish_entry(import->entries->pdata[i], seen);
    g_hash_table_remove_all(import->entries_by_key);
    g_ptr_array_set_size(import->entries, 0);
    fit_run(import, g_steal_pointer(&import->run));
    import->line = line;
}

void import_next_run(Import *import)
{
    import_finish_run(import);
    import->run = run_new();
}

void import_open_run(Import *import, const Format *format)
{
    if (!import->run || format != import->format || !format->is_scattered)
        import_next_run(import);
    import->format = format;
}
