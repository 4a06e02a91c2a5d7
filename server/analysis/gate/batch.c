/* Turns rows and points into the gate's tracks, and its outcomes back into rows. */
#include "analysis/gate/batch.h"
#include "stats/gate.h"
#include "store/findings/benchmark_settings.h"
#include "store/history/series.h"
#include <math.h>

typedef struct {
    GateTrack track;
    JobValue *values; /* owns the track's past and repeats */
    ReportRow *row;
    Statistic statistic;
} Entry;

struct Docket {
    DocketKind kind;
    GArray *entries;
    GHashTable *suites; /* from a description to its number */
};

static void entry_clear(void *entry)
{
    g_free(((Entry *)entry)->values);
}

Docket *docket_new(DocketKind kind)
{
    Docket *docket = g_new(Docket, 1);
    *docket = (Docket){kind, g_array_new(false, false, sizeof(Entry)),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_array_set_clear_func(docket->entries, entry_clear);
    return docket;
}

void docket_free(Docket *docket)
{
    g_array_unref(docket->entries);
    g_hash_table_unref(docket->suites);
    g_free(docket);
}

/* A host's speed moves the times and rates that were measured in one run, and leaves sizes and counts alone. */
static int suite_of(Docket *docket, const Reading *first)
{
    const Result *result = first->result;
    if (!g_str_equal(result->unit, "ns") && result->better == BETTER_LOWER)
        return 0;
    char *name =
        g_strdup_printf("%p %d %s\n%s", (const void *)first->run, result->better, result->metric, result->unit);
    int number = GPOINTER_TO_INT(g_hash_table_lookup(docket->suites, name));
    number = number ? number : (int)g_hash_table_size(docket->suites) + 1;
    g_hash_table_insert(docket->suites, name, GINT_TO_POINTER(number));
    return number;
}

static const char *host_of(const Run *run)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(run->machine, "host"));
}

static size_t add_repeats(JobValue *values, const ReportRow *row, Statistic statistic)
{
    const Reading *first = row_reading(row, 0);
    size_t count = 0;
    for (size_t i = 0; i < row->readings->len; i++) {
        const Reading *reading = row_reading(row, i);
        double value = report_statistic(&reading->summary, statistic).value;
        if (isnan(value) || reading->result->conditions.overridden || reading->summary.kind != first->summary.kind)
            continue;
        /* These runs have no ids. Their negated addresses tell them from each other and from every stored run. */
        values[count++] = (JobValue){value, -(int64_t)((uintptr_t)reading->run / 2),
                                     g_strcmp0(host_of(reading->run), host_of(first->run)) != 0};
    }
    return count;
}

static void add_statistic(Docket *docket, ReportRow *row, Statistic statistic, const GArray *points, GateTrack track)
{
    JobValue *values = g_new(JobValue, points->len + row->readings->len);
    double samples = 0;
    bool has_newest = false;
    for (size_t i = 0; i < points->len; i++) {
        const Point *point = &g_array_index(points, Point, i);
        double value = report_statistic(&point->digest.summary, statistic).value;
        has_newest = !isnan(value);
        if (has_newest) {
            values[track.past_count++] = (JobValue){value, point->run};
            samples += (double)point->digest.summary.n;
        }
    }
    track.past = values;
    track.now = values + track.past_count;
    /* A tail that the newest baseline lacks may have moved since it was last seen. */
    track.now_count = has_newest ? add_repeats(values + track.past_count, row, statistic) : 0;
    track.is_tail = statistic != STATISTIC_P50;
    size_t n = row_reading(row, 0)->summary.n;
    track.thinness = n && track.past_count ? samples / track.past_count / n : 0;
    Entry entry = {track, values, row, statistic};
    g_array_append_val(docket->entries, entry);
}

void docket_add(Docket *docket, ReportRow *row, const GArray *points, double smallest)
{
    const Result *result = row->result;
    GateTrack track = {
        .suite = suite_of(docket, row_reading(row, 0)),
        .is_time = g_str_equal(result->unit, "ns"),
        .higher_is_better = result->better == BETTER_HIGHER,
        .against_last = docket->kind == DOCKET_COMPARE,
        .same_job = docket->kind == DOCKET_CHECK_SAME_JOB,
        .smallest = smallest,
    };
    for (Statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        if (row->statistics[statistic].shown)
            add_statistic(docket, row, statistic, points, track);
}

static void record_outcome(const Docket *docket, const Entry *entry)
{
    const GateOutcome *outcome = &entry->track.outcome;
    Comparison *comparison = &entry->row->statistics[entry->statistic];
    if (outcome->verdict == VERDICT_NO_BASELINE) {
        comparison->verdict = VERDICT_NO_BASELINE;
        return;
    }
    bool confirmed = (outcome->suspect && comparison->verdict == VERDICT_REGRESSED) ||
                     (outcome->promising && comparison->verdict == VERDICT_IMPROVED);
    comparison->verdict = confirmed ? comparison->verdict : outcome->verdict;
    comparison->base = outcome->base;
    comparison->ratio = outcome->ratio;
    entry->row->suspect |= outcome->suspect && docket->kind != DOCKET_COMPARE;
}

static void explain(const Entry *entry)
{
    const GateTrack *track = &entry->track;
    ReportRow *row = entry->row;
    g_clear_pointer(&row->reason, g_free);
    if (row->verdict == VERDICT_PASS)
        return;
    const char *proof = row->verdict == VERDICT_INCONCLUSIVE ? "a repeat would decide"
                        : track->now_count > 1               ? "confirmed by a repeat"
                                                             : "too far for noise";
    if (track->outcome.maybe_host)
        row_set_reason(row, "slow hosts have done as much before; a repeat in another job would decide");
    else if (track->outcome.with_suite)
        row_set_reason(row, "the whole suite moved; %s", proof);
    else if (row->verdict == VERDICT_IMPROVED || isnan(track->outcome.tolerance))
        row_set_reason(row, "outside the noise of %zu past runs; %s", track->past_count, proof);
    else
        row_set_reason(row, "%zu past runs allow %.1f%%; %s", track->past_count, 100 * track->outcome.tolerance, proof);
}

static int by_suite(const void *a, const void *b)
{
    return ((const Entry *)a)->track.suite - ((const Entry *)b)->track.suite;
}

bool docket_judge(Docket *docket, Report *report, GError **error)
{
    g_array_sort(docket->entries, by_suite);
    Entry *entries = (Entry *)(void *)docket->entries->data;
    size_t count = docket->entries->len;
    g_autofree GateTrack *tracks = g_new(GateTrack, count);
    for (size_t i = 0; i < count; i++)
        tracks[i] = entries[i].track;
    GateOutcome suite;
    if (!gate_judge(tracks, count, &suite))
        return fail(error, ERROR_UNAVAILABLE, "not enough memory to judge %u benchmarks", report->rows->len);
    report->suite_verdict = suite.verdict;
    report->suite_ratio = suite.ratio.value;
    for (size_t i = 0; i < count; i++) {
        entries[i].track.outcome = tracks[i].outcome;
        record_outcome(docket, &entries[i]);
    }
    for (size_t i = 0; i < count; i++) {
        ReportRow *row = entries[i].row;
        row_decide(row);
        row->suspect &= row->verdict == VERDICT_INCONCLUSIVE;
        if (row->deciding == entries[i].statistic)
            explain(&entries[i]);
    }
    return true;
}

double row_apply_settings(Db *db, int64_t project, ReportRow *row)
{
    g_autofree char *benchmark = benchmark_resolve(db, project, row->result->benchmark);
    BenchmarkSetting setting = benchmark_setting_find(db, project, benchmark);
    row->muted = setting.muted;
    return setting.smallest_change;
}
