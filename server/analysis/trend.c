/* Follows benchmarks from a starting commit. A figure is only ever held against one of the same series and kind of
 * sample, so a new CPU model, workload version or tool takes up the path where it stands. */
#include "analysis/trend.h"
#include "stats/noise.h"
#include "store/findings/benchmark_settings.h"
#include "store/findings/changes.h"
#include <math.h>

#define NEAR_POINTS 4    /* read at each end of a long period, in case some have failed */
#define BEYOND_NOISE 4.0 /* times one run's noise: about three times that of a ratio of two */
#define FAR_BEYOND_NOISE 12.0

/* A usable figure of one series. */
typedef struct {
    Place place;
    double value;
    guint stretch; /* shared by figures that may be compared */
} Figure;

static double figure_of(const Point *point, Statistic statistic)
{
    const Summary *summary = &point->digest.summary;
    if (point->digest.failed || point->digest.overridden ||
        (statistic != STATISTIC_P50 && !summary_tail_is_trustworthy(summary)))
        return NAN;
    return statistic == STATISTIC_P50   ? summary->p50.value
           : statistic == STATISTIC_P95 ? summary->p95.value
                                        : summary->p99.value;
}

/* Appends a series' figures from its last at or before `start`, and returns the next free stretch. That first figure
 * is the median of itself and its neighbours, which takes out a spike and keeps a step on either side. */
static guint add_figures(GArray *figures, const Points *points, int64_t start, Statistic statistic, guint stretch)
{
    g_autoptr(GArray) own = g_array_new(false, false, sizeof(Figure));
    const Summary *previous = NULL;
    guint first = 0;
    for (const Point *point = points->items; point < points->items + points->count; point++) {
        double value = figure_of(point, statistic);
        if (!(value > 0))
            continue;
        stretch += previous && !summaries_are_alike(previous, &point->digest.summary);
        previous = &point->digest.summary;
        first = point->place.position <= start ? own->len : first;
        g_array_append_vals(own, &(Figure){point->place, value, stretch}, 1);
    }
    if (first + 1 >= own->len)
        return stretch + 1;
    Figure *at = &g_array_index(own, Figure, first);
    if (first && at[-1].stretch == at[1].stretch)
        at->value = window_quantile((double[]){at[-1].value, at->value, at[1].value}, 3, 0.5);
    g_array_append_vals(figures, at, own->len - first);
    return stretch + 1;
}

static int by_place(const void *one, const void *other)
{
    Place a = ((const Figure *)one)->place, b = ((const Figure *)other)->place;
    return place_precedes(b, a) - place_precedes(a, b);
}

/* Whether any two figures could be compared. */
static bool trace(BenchmarkTrend *trend, const GArray *figures, guint stretches, const GArray *positions)
{
    g_autofree double *scales = g_new0(double, stretches); /* from a stretch's figures to the path */
    bool has_pair = false;
    guint next = 0;
    trend->ratio = 1;
    for (guint step = 0; step < positions->len; step++) {
        for (; next < figures->len && g_array_index(figures, Figure, next).place.position <= IDS(positions)[step];
             next++) {
            const Figure *figure = &g_array_index(figures, Figure, next);
            has_pair |= scales[figure->stretch] > 0;
            if (scales[figure->stretch] > 0)
                trend->ratio = figure->value * scales[figure->stretch];
            else
                scales[figure->stretch] = trend->ratio / figure->value;
            trend->value = figure->value;
        }
        trend->path[step] = next ? trend->ratio : NAN;
    }
    return has_pair && isnormal(trend->ratio);
}

static double sign_of(const BenchmarkTrend *trend)
{
    return trend->status->series->better == BETTER_HIGHER ? -1 : 1;
}

/* Two results alone prove little, and a short history shows its noise poorly. So unless analysis has found a step in
 * the period, the move must be far beyond a noise that is known. */
static void judge(Db *db, int64_t project, BenchmarkTrend *trend, Statistic statistic, bool has_step)
{
    const Series *series = trend->status->series;
    trend->cost = sign_of(trend) * log(trend->ratio);
    double size = fabs(trend->cost), noise = trend->status->noise;
    if (has_step ? size <= BEYOND_NOISE * noise : !(size > FAR_BEYOND_NOISE * noise))
        return;
    double smallest =
        smallest_change(benchmark_setting_find(db, project, series->benchmark).smallest_change, series->unit);
    trend->has_moved = size > log1p(statistic == STATISTIC_P50 ? smallest : fmax(smallest, SMALLEST_TAIL_CHANGE));
}

static int worst_first(const void *one, const void *other)
{
    double a = ((const BenchmarkTrend *)one)->cost, b = ((const BenchmarkTrend *)other)->cost;
    return (a < b) - (a > b);
}

/* A benchmark counts as unchanged until it is first measured, so that its arrival does not move the index. */
static double index_at(const GArray *benchmarks, guint step)
{
    double sum = 0;
    for (guint i = 0; i < benchmarks->len; i++) {
        const BenchmarkTrend *trend = &g_array_index(benchmarks, BenchmarkTrend, i);
        sum += isnan(trend->path[step]) ? 0 : sign_of(trend) * log(trend->path[step]);
    }
    return benchmarks->len ? exp(sum / benchmarks->len) : NAN;
}

Trend trend_follow(Db *db, int64_t project, int64_t branch, const GPtrArray *families, const GArray *milestones,
                   Statistic statistic)
{
    Trend trend = {g_array_new(false, false, sizeof(BenchmarkTrend))};
    g_autoptr(GArray) positions = g_array_new(false, false, sizeof(int64_t));
    for (guint i = 0; i < milestones->len; i++)
        g_array_append_val(positions, g_array_index(milestones, Milestone, i).position);
    g_autoptr(GArray) changed =
        changes_series_after(db, project, branch, positions->len ? IDS(positions)[0] : INT64_MAX, statistic);
    g_autoptr(GHashTable) stepped = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < changed->len; i++)
        g_hash_table_add(stepped, &IDS(changed)[i]);
    for (guint i = 0; i < families->len && db_ok(db); i++) {
        const Family *family = families->pdata[i];
        g_autoptr(GArray) figures = g_array_new(false, false, sizeof(Figure));
        guint stretches = 0;
        bool has_step = false;
        for (guint j = 0; j < family->series->len; j++) {
            HistoryKey history = {project, IDS(family->series)[j], branch};
            g_autoptr(Points) points = points_outline(db, history, positions, NEAR_POINTS);
            has_step |= g_hash_table_contains(stepped, &history.series);
            stretches = add_figures(figures, points, IDS(positions)[0], statistic, stretches);
        }
        g_array_sort(figures, by_place);
        BenchmarkTrend own = {family->newest};
        if (!trace(&own, figures, stretches, positions))
            continue;
        judge(db, project, &own, statistic, has_step);
        g_array_append_val(trend.benchmarks, own);
    }
    g_array_sort(trend.benchmarks, worst_first);
    for (guint step = 0; step < positions->len; step++)
        trend.index[step] = index_at(trend.benchmarks, step);
    return trend;
}

void trend_clear(Trend *trend)
{
    g_clear_pointer(&trend->benchmarks, g_array_unref);
}
