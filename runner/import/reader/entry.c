/* The benchmarks that a reader finds, and turning them into results. */
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/redact.h"
#include "import/reader/internal.h"
#include "import/reader/measure.h"
#include <math.h>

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
    if (!entry) {
        entry = entry_new(import, name);
        g_hash_table_insert(import->entries_by_key, entry->key = g_strdup(key), entry);
    }
    return entry;
}

void entry_free(Entry *entry)
{
    g_free(entry->name);
    g_free(entry->group);
    g_free(entry->version);
    g_free(entry->selector);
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

static void choose_better(const Entry *entry, const Measure *measure, Result *result)
{
    const char *option = entry->import->options->better;
    if (is_time(measure->unit))
        result->better = BETTER_LOWER;
    else if (measure->better_is_stated)
        result->better = measure->better;
    else if (option)
        result->better = g_str_equal(option, "higher") ? BETTER_HIGHER : BETTER_LOWER;
    else
        result->better = scale_guess_better(entry->name, measure->metric, measure->unit, &result->better_is_guessed);
}

/* NULL if the measure holds nothing. */
static Result *make_result(Entry *entry, Measure *measure)
{
    g_autoptr(Result) result = result_new(entry->name);
    if (!measure_take_outcome(entry, measure, result))
        return NULL;
    g_free(result->metric);
    g_free(result->unit);
    result->metric = fit_name(g_strdup(measure->metric), LIMIT_LABEL_BYTES);
    result->unit = g_strdup(measure->unit);
    result->group = fit_name(g_strdup(entry->group), LIMIT_NAME_BYTES);
    result->version = fit_name(g_strdup(entry->version), LIMIT_LABEL_BYTES);
    result->params = json_copy(entry->params);
    choose_better(entry, measure, result);
    if (is_time(result->unit)) {
        result->conditions.clock_step_ns = entry->clock_step_ns;
        result->conditions.under_load = entry->under_load;
        result->given.includes_failed = result->given.length && entry->includes_failed;
    }
    return g_steal_pointer(&result);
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

/* A load test says which series an endpoint has even if it never answered, so its failure can be stored. */
static void add_failed_result(Entry *entry, GHashTable *seen)
{
    Result *result = result_new(entry->name);
    result->params = json_copy(entry->params);
    result->kind = SAMPLE_SUMMARY;
    result->error = g_strdup(entry->problem);
    result->failures = entry->failures;
    tell_apart(result, seen);
    g_ptr_array_add(entry->import->run->results, result);
    entry->import->measured++;
    report(entry, "failed", NULL, entry->problem);
}

static void finish_entry(Entry *entry, GHashTable *seen)
{
    const ImportOptions *options = entry->import->options;
    fit_params(&entry->params);
    fit_metadata(entry->import, &entry->metadata, entry->name);
    bool all_failed = entry->failures.total && entry->failures.failed == entry->failures.total;
    if (all_failed)
        entry_report(entry, true, "all %" G_GINT64_FORMAT " calls failed", entry->failures.total);
    if (all_failed && entry->under_load) {
        add_failed_result(entry, seen);
        return;
    }
    size_t kept = 0;
    for (guint i = 0; i < entry->measures->len && !all_failed; i++) {
        Measure *measure = entry->measures->pdata[i];
        Result *result = make_result(entry, measure);
        if (measure->dropped && !entry->problem)
            report(entry, result ? "left out part of" : "left out", measure->metric, "not a finite number");
        if (!result)
            continue;
        /* These describe the benchmark, and go with its first metric. */
        result->metadata = g_steal_pointer(&entry->metadata);
        result->failures = kept++ ? (Failures){0} : entry->failures;
        tell_apart(result, seen);
        g_ptr_array_add(entry->import->run->results, result);
    }
    if (options->failures)
        note_failure(entry, kept > 0, options->failures);
    if (options->selectors && entry->selector)
        g_hash_table_insert(options->selectors, g_strdup(entry->name), g_strdup(entry->selector));
    if (entry->problem || !entry->measures->len)
        report(entry, kept ? "left out part of" : "left out", NULL, entry->problem ? entry->problem : "no measurement");
}

void entry_count_calls(Entry *entry, double failed, double total)
{
    if (!(failed >= 0 && failed <= total && total + (double)entry->failures.total <= LIMIT_CALLS)) {
        import_fail(entry->import, "%s: its counts of calls and of failures are missing or do not fit", entry->name);
        return;
    }
    entry->failures.failed += (int64_t)failed;
    entry->failures.total += (int64_t)total;
}

void import_forgive_row(Import *import, guint entries_before)
{
    if (!import->error)
        return;
    if (!import->forgiven++)
        import->first_forgiven = g_strdup(import->error->message + strlen(import->path) + strlen(": "));
    g_clear_error(&import->error);
    for (guint i = import->entries->len; i-- > entries_before;) {
        const Entry *entry = import->entries->pdata[i];
        if (entry->key)
            g_hash_table_remove(import->entries_by_key, entry->key);
        g_ptr_array_remove_index(import->entries, i);
    }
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
    import->logged = 0;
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
