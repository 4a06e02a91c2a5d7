/* Routes for the shape of samples: one result's histogram and tail curve, and a history's heat map. */
#include "analysis/budget_check.h"
#include "api/encode.h"
#include "api/history/baseline.h"
#include "core/base/limits.h"
#include "stats/histogram.h"
#include "store/history/branches.h"
#include <math.h>

#define ORDER_POINTS 2000
#define BASELINE_REACH 10
#define HEAT_COLUMNS 240
#define HEAT_FINE_SAMPLES 400 /* with fewer a column, fine rows would be mostly empty */
#define HEAT_MOST_POINTS 100000
/* A heat map reads this much, newest first, and says how many older results it left out. */
#define HEAT_MOST_RESULTS 20000
#define HEAT_MOST_SAMPLES 20000000

static void bins_members(JsonWriter *out, const Bins *bins)
{
    json_numbers(out, "edges", bins->edges, bins->count ? bins->count + 1 : 0);
    json_bool(out, "logarithmic", bins->logarithmic);
}

/* To seven places, at which one sample in a million still shows. */
static void shares_encode(JsonWriter *out, const Bins *bins, const size_t *counts, size_t n)
{
    json_begin_array(out, "shares");
    for (size_t i = 0; i < bins->count; i++)
        json_number(out, NULL, counts[i] ? fmax(round(1e7 * (double)counts[i] / (double)n), 1) / 1e7 : 0);
    json_end_array(out);
}

static void pair_encode(JsonWriter *out, double first, double second)
{
    json_numbers(out, NULL, (const double[]){first, second}, 2);
}

static void shape_encode(JsonWriter *out, const char *key, int64_t id, Sorted sorted, const Bins *bins)
{
    if (!sorted.n) {
        json_raw(out, key, NULL);
        return;
    }
    size_t counts[MOST_BINS] = {0};
    json_begin_object(out, key);
    json_int(out, "result", id);
    json_int(out, "n", (int64_t)sorted.n);
    json_int(out, "above",
             (int64_t)(sorted.values ? bins_count(bins, sorted.values, sorted.n, counts)
                                     : bins_count_histogram(bins, sorted.histogram, counts)));
    shares_encode(out, bins, counts, sorted.n);

    TailPoint tail[MOST_TAIL_POINTS];
    size_t count = tail_curve(sorted, tail);
    json_begin_array(out, "tail");
    for (size_t i = 0; i < count; i++)
        pair_encode(out, tail[i].percentile, tail[i].value);
    json_end_array(out);
    json_end_object(out);
}

/* The cause of each of these samples, or null. */
static void causes_encode(JsonWriter *out, const Result *result, const double *sorted, const size_t *indices,
                          size_t count)
{
    static const char *const names[CAUSE_COUNT] = {
        [CAUSE_CPU] = "cpu", [CAUSE_GC] = "gc", [CAUSE_BLOCKED] = "blocked", [CAUSE_PREEMPTED] = "preempted"};
    json_begin_array(out, "causes");
    if (count && result->causes.recorded) {
        Summary summary = result_summary(result);
        CausedSamples from = caused_samples(&summary, &result->causes, result->samples, sorted);
        for (size_t i = 0; i < count; i++)
            json_string(out, NULL, names[cause_of_sample(&from, indices[i])]);
    }
    json_end_array(out);
}

static void order_encode(JsonWriter *out, const Result *result, const double *sorted)
{
    size_t indices[ORDER_POINTS];
    size_t count = result->samples ? extremes_in_order(result->samples, result->n, indices, ORDER_POINTS) : 0;
    json_begin_array(out, "order");
    for (size_t i = 0; i < count; i++)
        pair_encode(out, (double)indices[i], result->samples[indices[i]]);
    json_end_array(out);
    causes_encode(out, result, sorted, indices, count);
}

/* A result with its series, its run and its place in history. */
typedef struct {
    Result *result;
    Series *series;
    RunRow *row;
    Place place;
} Located;

static void located_clear(Located *located)
{
    g_clear_pointer(&located->result, result_free);
    g_clear_pointer(&located->series, g_free);
    g_clear_pointer(&located->row, run_row_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Located, located_clear)

static bool locate(const Request *request, int64_t id, Located *located)
{
    int64_t project = request->project->id, run = 0, series = 0;
    located->result = result_load(request->db, project, id, &run, &series);
    located->series = located->result ? series_load(request->db, project, series) : NULL;
    located->row = located->series ? run_row_load(request->db, project, run) : NULL;
    if (located->row)
        located->place = (Place){located->row->place.position, located->row->place.time, id};
    return located->row != NULL;
}

static bool has_samples_of(Db *db, int64_t project, const Point *point, int kind)
{
    return point->digest.summary.n > 0 && point->digest.summary.kind == (SampleKind)kind;
}

static bool load_baseline(const Request *request, const Located *head, Located *base, GError **error)
{
    int64_t id = 0;
    if (!query_int(request, "baseline", 1, INT64_MAX, &id, error))
        return false;
    if (!id) {
        id = usual_baseline(request, &(BaselineSearch){head->row, head->series->id, head->place.result, BASELINE_REACH,
                                                       has_samples_of, (int)head->result->kind});
        if (id)
            locate(request, id, base);
        return true;
    }
    if (!locate(request, id, base))
        return fail(error, ERROR_NOT_FOUND, "baseline: there is no result %" G_GINT64_FORMAT, id);
    if (!g_str_equal(base->series->unit, head->series->unit))
        return fail(error, ERROR_INVALID, "baseline: its unit is '%s', not '%s'", base->series->unit,
                    head->series->unit);
    return true;
}

static void budget_member(Request *request, const Located *head)
{
    g_autoptr(GPtrArray) rules = budgets_list(request->db, request->project->id);
    Point point = point_of(head->row, head->place.result, head->result);
    BudgetCheck check = budget_check_point(request->db, request->project->id, rules, head->series, &point);
    budget_check_encode(&request->out, "budget", &check);
}

/* Empty for a result with neither samples nor a histogram. */
static Sorted sorted_of(const Result *result, const double *sorted)
{
    if (result && result->given.buckets)
        return (Sorted){.n = result->given.count, .histogram = &result->given};
    return (Sorted){sorted, sorted ? result->n : 0};
}

static bool get_distribution(Request *request, GError **error)
{
    g_auto(Located) head = {0};
    g_auto(Located) base = {0};
    if (!locate(request, request->id, &head))
        return not_found(request, "result", error);
    if (!load_baseline(request, &head, &base, error))
        return false;

    g_autofree double *head_sorted = result_sorted(head.result);
    Sorted sets[2] = {sorted_of(head.result, head_sorted)};
    g_autofree double *base_sorted = sets[0].n && base.row ? result_sorted(base.result) : NULL;
    sets[1] = sorted_of(sets[0].n && base.row ? base.result : NULL, base_sorted);
    Bins bins = sets[0].n ? bins_for(sets, sets[1].n ? 2 : 1) : (Bins){0};

    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_string(out, "unit", head.series->unit);
    bins_members(out, &bins);
    shape_encode(out, "result", request->id, sets[0], &bins);
    shape_encode(out, "baseline", base.place.result, sets[1], &bins);
    order_encode(out, head.result, head_sorted);
    budget_member(request, &head);
    json_end_object(out);
    return true;
}

/* Keeps the points that had samples, as many of the newest as may be read. Returns how many more there were. */
static size_t keep_sampled(Points *points)
{
    size_t first = points->count, samples = 0, left_out = 0;
    for (size_t i = points->count; i-- > 0;) {
        const Summary *summary = &points->items[i].digest.summary;
        size_t n = summary->kind == SAMPLE_PERCENTILES ? 0 : summary->n;
        samples += summary->kind == SAMPLE_HISTOGRAM ? MIN(n, LIMIT_BUCKETS) : n;
        if (n > 0 && (points->count - first == HEAT_MOST_RESULTS || samples > HEAT_MOST_SAMPLES))
            left_out++;
        else if (n > 0)
            points->items[--first] = points->items[i];
    }
    points->count -= first;
    for (size_t i = 0; i < points->count; i++)
        points->items[i] = points->items[first + i];
    return left_out;
}

static Bins heat_bins(const Points *points)
{
    double low = INFINITY, high = -INFINITY, most = 0;
    for (const Point *point = points->items; point < points->items + points->count; point++) {
        low = fmin(low, point->digest.summary.min);
        high = fmax(high, point->digest.summary.max);
        most = fmax(most, (double)point->digest.summary.n);
    }
    double a_column = most * fmax(1, (double)points->count / HEAT_COLUMNS);
    return bins_between(low, high, a_column < HEAT_FINE_SAMPLES ? MOST_BINS / 2 : MOST_BINS);
}

/* One column holds every sample of `count` results, and is named after the last of them. Returns how many of
 * them have lost their samples. */
static size_t column_encode(Request *request, const Point *points, size_t count, const Bins *bins)
{
    size_t counts[MOST_BINS] = {0}, n = 0, dropped = 0;
    for (const Point *point = points; point < points + count; point++) {
        g_autoptr(Result) result = result_load(request->db, request->project->id, point->place.result, NULL, NULL);
        if (result && result->samples) {
            bins_count(bins, result->samples, result->n, counts);
            n += result->n;
        } else if (result && result->given.buckets) {
            bins_count_histogram(bins, &result->given, counts);
            n += result->given.count;
        } else {
            dropped++;
        }
    }
    const Point *last = &points[count - 1];
    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_int(out, "result", last->place.result);
    json_string(out, "commit", last->commit);
    json_time(out, "time", last->place.time);
    json_int(out, "results", (int64_t)count);
    shares_encode(out, bins, counts, n);
    json_end_object(out);
    return dropped;
}

/* The place just after ?to=, or after all points. */
static bool query_end(const Request *request, Place *end, GError **error)
{
    int64_t id = 0;
    *end = PLACE_LAST;
    if (!query_int(request, "to", 1, INT64_MAX - 1, &id, error))
        return false;
    if (!id)
        return true;
    g_auto(Located) last = {0};
    if (!locate(request, id, &last))
        return fail(error, ERROR_NOT_FOUND, "to: there is no result %" G_GINT64_FORMAT, id);
    *end = (Place){last.place.position, last.place.time, id + 1};
    return true;
}

static bool get_heatmap(Request *request, GError **error)
{
    int64_t project = request->project->id, limit = DEFAULT_LIST;
    g_autoptr(Series) series = series_load(request->db, project, request->id);
    if (!series)
        return not_found(request, "series", error);
    Place end;
    if (!query_int(request, "limit", 1, HEAT_MOST_POINTS, &limit, error) || !query_end(request, &end, error))
        return false;

    HistoryKey history = {project, series->id, query_branch_id(request)};
    g_autoptr(Points) points = points_before(request->db, history, end, (size_t)limit);
    size_t left_out = keep_sampled(points);
    points_add_runs(request->db, project, points);
    Bins bins = points->count ? heat_bins(points) : (Bins){0};
    size_t columns = MIN(points->count, HEAT_COLUMNS), dropped = 0;

    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_string(out, "unit", series->unit);
    bins_members(out, &bins);
    json_int(out, "left_out", (int64_t)left_out);
    json_begin_array(out, "columns");
    for (size_t i = 0; i < columns; i++) {
        size_t start = i * points->count / columns, stop = (i + 1) * points->count / columns;
        dropped += column_encode(request, &points->items[start], stop - start, &bins);
    }
    json_end_array(out);
    json_int(out, "dropped", (int64_t)dropped);
    json_end_object(out);
    return true;
}

const Route distribution_routes[] = {
    {"GET", PROJECT_PATH "/results/{id}/distribution", ACCESS_READ, IN_READ, get_distribution, .cacheable = true},
    {"GET", PROJECT_PATH "/series/{id}/heatmap", ACCESS_READ, IN_READ, get_heatmap, .cacheable = true},
    {0},
};
