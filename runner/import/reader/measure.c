/* Takes the figures that a reader finds into the metrics of its entries, in the stored units. */
#include "import/reader/measure.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/failures.h"
#include "core/model/given_fields.h"
#include "import/reader/internal.h"
#include <math.h>

#define SHUFFLE_SEED 1

void measure_free(Measure *measure)
{
    g_free(measure->metric);
    g_free(measure->values);
    g_clear_pointer(&measure->failed, g_byte_array_unref);
    buckets_free(measure->buckets);
    buckets_free(measure->failed_buckets);
    g_clear_pointer(&measure->percentiles, g_array_unref);
    g_free(measure);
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

/* The measure for a figure that is not a rate, and the figure in its unit. NULL if it is not to be added. */
static Measure *measure_for(Entry *entry, const char *metric, const char *unit, double *value)
{
    if (entry->import->error)
        return NULL;
    const Scale *scale = scale_find(entry->import, unit);
    *value = scale->known ? unit_convert(scale->known, *value) : *value;
    if (!(*value >= 0 && isfinite(*value))) {
        import_fail(entry->import, "%s: a time is %s", entry->name,
                    *value < 0 ? "negative" : "missing or not a number");
        return NULL;
    }
    entry->import->measured++;
    return find_measure(entry, metric ? metric : scale->main_metric, scale->unit, SAMPLE_CALL);
}

static void add_to_buckets(Buckets **buckets, double low, double high, size_t count)
{
    if (!*buckets)
        *buckets = buckets_new();
    buckets_add(*buckets, low, high, count);
}

static bool is_failed(const Measure *measure, size_t index)
{
    return measure->failed && index < measure->failed->len && measure->failed->data[index];
}

static bool log_is_long(const Import *import)
{
    return import->logged > IMPORT_LIMIT_LOGGED_SAMPLES;
}

void entry_add_call(Entry *entry, const char *metric, const char *unit, double time, bool failed)
{
    Measure *measure = measure_for(entry, metric, unit, &time);
    if (!measure)
        return;
    measure->is_logged = true;
    entry->import->logged++;
    if (log_is_long(entry->import)) {
        add_to_buckets(failed ? &measure->failed_buckets : &measure->buckets, time, time, 1);
    } else if (admit(entry, measure, 1, SAMPLE_CALL)) {
        measure->values[measure->n++] = time;
        if (failed && !measure->failed)
            measure->failed = g_byte_array_new();
        while (measure->failed && measure->failed->len < measure->n)
            g_byte_array_append(measure->failed, &(guint8){failed && measure->failed->len == measure->n - 1}, 1);
    }
}

void entry_add_bucket(Entry *entry, const char *unit, double low, double high, double count)
{
    Measure *measure =
        count != 0 && measure_for(entry, MAIN_METRIC, unit, &low) ? measure_for(entry, MAIN_METRIC, unit, &high) : NULL;
    if (!measure)
        return;
    double total = count + (measure->buckets ? (double)buckets_count(measure->buckets) : 0);
    if (count > 0 && count == floor(count) && total <= LIMIT_CALLS && low <= high)
        add_to_buckets(&measure->buckets, low, high, (size_t)count);
    else
        import_fail(entry->import, "%s: its histogram is out of order, or its counts are not whole numbers up to %g",
                    entry->name, LIMIT_CALLS);
}

void entry_add_percentile(Entry *entry, const char *metric, const char *unit, GivenPercentile given, double count)
{
    bool is_known = !isnan(given.value) && given.percentile >= 0 && given.percentile <= 100;
    Measure *measure = is_known ? measure_for(entry, metric, unit, &given.value) : NULL;
    if (!measure)
        return;
    count = count >= 1 ? floor(fmin(count, LIMIT_CALLS)) : 0;
    measure->count = measure->percentiles ? fmin(measure->count, count) : count;
    if (!measure->percentiles)
        measure->percentiles = g_array_new(false, false, sizeof given);
    given.percentile = round(given.percentile * 1e8) / 1e8; /* 0.999 * 100 is not 99.9 */
    g_array_append_val(measure->percentiles, given);
}

/* As failures_leave_out does with samples. */
static void add_slow_failures(Measure *measure)
{
    Given good = buckets_histogram(measure->buckets), failed = buckets_histogram(measure->failed_buckets);
    double slow = given_estimate(&good, 99).value;
    for (size_t i = 0; i < failed.length; i++)
        if (failed.buckets[i].high > slow)
            buckets_add(measure->buckets, failed.buckets[i].low, failed.buckets[i].high, bucket_calls(&failed, i));
    g_free(good.buckets);
    g_free(failed.buckets);
}

static bool take_histogram(Measure *measure, Result *result)
{
    for (size_t i = 0; measure->is_logged && i < measure->n; i++)
        add_to_buckets(is_failed(measure, i) ? &measure->failed_buckets : &measure->buckets, measure->values[i],
                       measure->values[i], 1);
    if (!measure->buckets)
        return false;
    if (measure->failed_buckets)
        add_slow_failures(measure);
    result->kind = SAMPLE_HISTOGRAM;
    result->given = buckets_histogram(measure->buckets);
    return true;
}

static bool take_samples(Measure *measure, Result *result)
{
    g_autofree bool *failed = measure->failed ? g_new(bool, measure->n) : NULL;
    for (size_t i = 0; failed && i < measure->n; i++)
        failed[i] = is_failed(measure, i);
    result->n = failed ? failures_leave_out(measure->values, failed, measure->n, NULL) : measure->n;
    result->kind = measure->kind;
    result->samples = g_renew(double, g_steal_pointer(&measure->values), result->n);
    return result->n > 0;
}

/* A percentile that several rows give is their median. */
static bool take_percentiles(Entry *entry, Measure *measure, Result *result)
{
    size_t n = measure->percentiles->len, kept = 0;
    GivenPercentile *all = g_array_steal(measure->percentiles, NULL);
    percentiles_sort(all, n);
    for (size_t from = 0, to = 0; from < n; from = to) {
        while (to < n && all[to].percentile == all[from].percentile)
            to++;
        double median = all[(from + to - 1) / 2].value / 2 + all[(from + to) / 2].value / 2;
        all[kept++] = (GivenPercentile){all[from].percentile, median};
    }
    /* Tools round their percentiles, and not the fastest and the slowest call. */
    if (kept > 1 && all[0].percentile == 0)
        all[0].value = fmin(all[0].value, all[1].value);
    if (kept > 1 && all[kept - 1].percentile == 100)
        all[kept - 1].value = fmax(all[kept - 1].value, all[kept - 2].value);
    for (size_t i = 1; i < kept; i++)
        if (all[i].value < all[i - 1].value)
            import_fail(entry->import, "%s: p%g is below p%g", entry->name, all[i].percentile, all[i - 1].percentile);
    if (kept > LIMIT_PERCENTILES)
        import_fail(entry->import, "%s: has more than the limit of %d percentiles", entry->name, LIMIT_PERCENTILES);
    result->kind = SAMPLE_PERCENTILES;
    result->given = (Given){.percentiles = all, .length = kept, .count = (size_t)measure->count};
    return true;
}

bool measure_take_outcome(Entry *entry, Measure *measure, Result *result)
{
    if (measure->buckets || (measure->is_logged && log_is_long(entry->import)))
        return take_histogram(measure, result);
    if (measure->n && measure->kind != SAMPLE_SUMMARY)
        return take_samples(measure, result);
    if (measure->percentiles)
        return take_percentiles(entry, measure, result);
    if (!measure->n)
        return false;
    sort_values(measure->values, measure->n);
    result->kind = SAMPLE_SUMMARY;
    result->value = measure->values[(measure->n - 1) / 2] / 2 + measure->values[measure->n / 2] / 2;
    return true;
}
