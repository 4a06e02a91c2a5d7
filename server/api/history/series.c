/* Series and their histories. */
#include "api/history/series.h"
#include "analysis/changes/suites.h"
#include "api/encode.h"
#include "api/listing.h"
#include <math.h>

#define DEFAULT_HISTORY 10000
#define LIMIT_HISTORY 100000
#define CSV_BATCH 5000

bool query_series_filter(const Request *request, SeriesFilter *filter, GError **error)
{
    *filter = (SeriesFilter){.benchmark = query_text(request, "benchmark"),
                             .search = query_text(request, "search"),
                             .group = query_text(request, "group"),
                             .testbed = query_text(request, "testbed"),
                             .metric = query_text(request, "metric")};
    return query_bool(request, "archived", &filter->with_archived, error);
}

bool series_matches(const Series *series, const char *search)
{
    g_autofree char *label = series_label(series);
    g_autofree char *all = g_strjoin(" ", label, series->tags, series->group, NULL);
    g_autofree char *text = g_utf8_casefold(all, -1);
    g_autofree char *wanted = g_utf8_casefold(search, -1);
    g_auto(GStrv) words = g_strsplit_set(wanted, " \t", -1);
    for (GStrv word = words; *word; word++)
        if (!strstr(text, *word))
            return false;
    return true;
}

static bool list_series(Request *request, GError **error)
{
    Page page;
    SeriesFilter filter;
    if (!query_page(request, &page, error) || !query_series_filter(request, &filter, error))
        return false;
    filter.after = page.cursor[0];
    filter.limit = page.limit + 1;
    g_autoptr(GPtrArray) list = series_list(request->db, request->project_id, &filter);
    for (const Series *series; (series = page_step(request, &page, "series", list, 1));) {
        series_encode(&request->out, NULL, series);
        page.cursor[0] = series->id;
    }
    return true;
}

static bool get_series(Request *request, GError **error)
{
    g_autoptr(Series) series = series_load(request->db, request->project_id, request->id);
    if (!series)
        return not_found(request, "series", error);
    series_encode(&request->out, NULL, series);
    return true;
}

static void add_estimate(Record *record, Estimate estimate, const char *value, const char *low, const char *high)
{
    record_add(record, {value, AS_NUMBER, .number = estimate.value}, {low, AS_NUMBER, .number = estimate.low},
               {high, AS_NUMBER, .number = estimate.high});
}

/* Any percentile but the three in a summary comes from the result itself. */
Estimate point_percentile(Request *request, const Point *point, double percentile)
{
    const Summary *summary = &point->digest.summary;
    if (percentile == 50 || percentile == 95 || percentile == 99)
        return percentile == 50 ? summary->p50 : percentile == 95 ? summary->p95 : summary->p99;
    g_autoptr(Result) result = summary->kind != SAMPLE_SUMMARY
                                   ? result_load(request->db, request->project_id, point->place.result, NULL, NULL)
                                   : NULL;
    if (result && result->given.length)
        return given_estimate(&result->given, percentile);
    if (!result || !result->samples)
        return (Estimate){NAN, NAN, NAN};
    sort_values(result->samples, result->n);
    return quantile_estimate(result->samples, result->n, percentile / 100);
}

/* What a history is asked to hold. */
typedef struct {
    const Series *series;
    HistoryKey key;
    double percentile; /* one more to give, or NAN */
    bool without_host;
} History;

/* One point, as it is shown. */
typedef struct {
    Point point;
    Estimate percentile;
    double host_factor; /* that its figures have been divided by, or NAN */
} Shown;

/* NULL unless the host is to be taken out. The caller frees them. */
static double *factors_of(Request *request, const History *history, const Points *points)
{
    return history->without_host ? host_factors(request->db, history->key, history->series, points) : NULL;
}

static Shown show_point(Request *request, const History *history, const Points *points, const double *factors,
                        size_t at)
{
    Shown shown = {points->items[at], .host_factor = factors ? factors[at] : NAN};
    if (!isnan(history->percentile))
        shown.percentile = point_percentile(request, &shown.point, history->percentile);
    if (isnan(shown.host_factor))
        return shown;
    Summary *summary = &shown.point.digest.summary;
    Estimate *estimates[] = {&summary->p50, &summary->p95, &summary->p99, &shown.percentile};
    double factor = shown.host_factor;
    for (Estimate **each = estimates; each < estimates + G_N_ELEMENTS(estimates); each++)
        **each = (Estimate){(*each)->value / factor, (*each)->low / factor, (*each)->high / factor};
    summary->min /= factor;
    summary->max /= factor;
    return shown;
}

static void add_host_factor(Record *record, const History *history, const Shown *shown)
{
    if (history->without_host)
        record_add(record, {"host_factor", AS_NUMBER, .number = shown->host_factor});
}

static void fill_csv_row(Record *row, const History *history, const Shown *shown)
{
    row->count = 0;
    point_csv_fields(row, &shown->point);
    record_add(row, {"unit", AS_STRING, .text = history->series->unit});
    if (!isnan(history->percentile))
        add_estimate(row, shown->percentile, "percentile", "percentile_low", "percentile_high");
    add_host_factor(row, history, shown);
}

static bool add_csv_rows(Request *request, const History *history, const Points *points, size_t first, GError **error)
{
    g_autofree double *factors = factors_of(request, history, points);
    for (size_t i = first; i < points->count; i++) {
        Record row;
        Shown shown = show_point(request, history, points, factors, i);
        fill_csv_row(&row, history, &shown);
        record_csv(request->text, &row);
        if (!reply_spool(request, error))
            return false;
    }
    return true;
}

/* Every point before `end`, a batch at a time. */
static bool add_all_csv_rows(Request *request, const History *history, Place end, GError **error)
{
    for (Place after = PLACE_FIRST;;) {
        g_autoptr(Points) points = points_after(request->db, history->key, after, CSV_BATCH);
        while (points->count && !place_precedes(points->items[points->count - 1].place, end))
            points->count--;
        points_add_runs(request->db, history->key.project, points);
        if (!add_csv_rows(request, history, points, 0, error))
            return false;
        if (points->count < CSV_BATCH)
            return true;
        after = points->items[points->count - 1].place;
    }
}

static void reply_older(Request *request, const Points *points, size_t first)
{
    Place oldest = first ? points->items[first].place : PLACE_FIRST;
    reply_next(request, (int64_t[]){oldest.position, oldest.time, oldest.result}, first ? 3 : 0);
}

static bool history_json(Request *request, const History *history, const Points *points, size_t first, GError **error)
{
    g_auto(Listing) listing = {0};
    if (!listing_init(&listing, request, error))
        return false;
    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_string(out, "unit", history->series->unit);
    json_string(out, "branch", query_branch(request));
    json_begin_array(out, "points");
    g_autofree double *factors = factors_of(request, history, points);
    Record item, estimate;
    for (size_t i = first; i < points->count; i++) {
        item.count = estimate.count = 0;
        Shown shown = show_point(request, history, points, factors, i);
        point_fields(&item, &shown.point, history->series->unit);
        add_host_factor(&item, history, &shown);
        if (!isnan(history->percentile)) {
            add_estimate(&estimate, shown.percentile, "value", "low", "high");
            record_add(&item, {"percentile", AS_OBJECT, .object = &estimate});
        }
        listing_add(&listing, &item);
        if (!reply_spool(request, error))
            return false;
    }
    listing_end(&listing);
    reply_older(request, points, first);
    json_end_object(out);
    return true;
}

static bool get_history(Request *request, GError **error)
{
    Page page;
    bool csv;
    History history = {.percentile = NAN};
    if (!query_wants_csv(request, &csv, error) ||
        !query_page_up_to(request, DEFAULT_HISTORY, LIMIT_HISTORY, &page, error) ||
        !query_number(request, "percentile", 0, 100, &history.percentile, error) ||
        !query_bool(request, "without_host", &history.without_host, error))
        return false;
    Db *db = request->db;
    g_autoptr(Series) series = series_load(db, request->project_id, request->id);
    if (!series)
        return not_found(request, "series", error);

    history.series = series;
    history.key = (HistoryKey){request->project_id, series->id, query_branch_id(request)};
    Place end = page.has_cursor ? (Place){page.cursor[0], page.cursor[1], page.cursor[2]} : PLACE_LAST;
    if (csv) {
        Record blank;
        fill_csv_row(&blank, &history, &(Shown){0});
        record_csv_header(
            reply_text(request, CSV_TYPE, history.without_host ? "history-without-host.csv" : "history.csv"), &blank);
    }
    if (csv && !query_text(request, "limit"))
        return add_all_csv_rows(request, &history, end, error);
    g_autoptr(Points) points = points_before(db, history.key, end, (size_t)page.limit + 1);
    points_add_runs(db, request->project_id, points);
    size_t first = points->count > (size_t)page.limit; /* the one point too many only shows that there are more */
    if (csv)
        reply_older(request, points, first);
    return (csv ? add_csv_rows : history_json)(request, &history, points, first, error);
}

const Route series_routes[] = {
    {"GET", PROJECT_PATH "/series/{id}/history", ACCESS_READ, IN_READ, get_history, .cacheable = true},
    {"GET", PROJECT_PATH "/series", ACCESS_READ, IN_READ, list_series, .cacheable = true},
    {"GET", PROJECT_PATH "/series/{id}", ACCESS_READ, IN_READ, get_series, .cacheable = true},
    {0},
};
