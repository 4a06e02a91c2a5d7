/* Series and their histories. */
#include "api/history/series.h"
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

/* Any percentile but the three in a summary comes from the samples. */
static Estimate percentile_of(Request *request, const Point *point, double percentile)
{
    const Summary *summary = &point->digest.summary;
    if (percentile == 50 || percentile == 95 || percentile == 99)
        return percentile == 50 ? summary->p50 : percentile == 95 ? summary->p95 : summary->p99;
    g_autoptr(Result) result =
        summary->n ? result_load(request->db, request->project_id, point->place.result, NULL, NULL) : NULL;
    if (!result || !result->samples)
        return (Estimate){NAN, NAN, NAN};
    sort_values(result->samples, result->n);
    return quantile_estimate(result->samples, result->n, percentile / 100);
}

static void fill_csv_row(Record *row, Request *request, const Series *series, const Point *point, double percentile)
{
    row->count = 0;
    point_csv_fields(row, point);
    record_add(row, {"unit", AS_STRING, .text = series->unit});
    if (!isnan(percentile))
        add_estimate(row, percentile_of(request, point, percentile), "percentile", "percentile_low", "percentile_high");
}

static bool add_csv_rows(Request *request, const Series *series, const Points *points, size_t first, double percentile,
                         GError **error)
{
    for (size_t i = first; i < points->count; i++) {
        Record row;
        fill_csv_row(&row, request, series, &points->items[i], percentile);
        record_csv(request->text, &row);
        if (!reply_spool(request, error))
            return false;
    }
    return true;
}

/* Every point before `end`, a batch at a time. */
static bool add_all_csv_rows(Request *request, const Series *series, HistoryKey history, Place end, double percentile,
                             GError **error)
{
    for (Place after = PLACE_FIRST;;) {
        g_autoptr(Points) points = points_after(request->db, history, after, CSV_BATCH);
        while (points->count && !place_precedes(points->items[points->count - 1].place, end))
            points->count--;
        points_add_runs(request->db, history.project, points);
        if (!add_csv_rows(request, series, points, 0, percentile, error))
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

static bool history_json(Request *request, const Series *series, const Points *points, size_t first, double percentile,
                         GError **error)
{
    g_auto(Listing) listing = {0};
    if (!listing_init(&listing, request, error))
        return false;
    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_string(out, "unit", series->unit);
    json_string(out, "branch", query_branch(request));
    json_begin_array(out, "points");
    Record item, estimate;
    for (size_t i = first; i < points->count; i++) {
        item.count = estimate.count = 0;
        point_fields(&item, &points->items[i]);
        if (!isnan(percentile)) {
            add_estimate(&estimate, percentile_of(request, &points->items[i], percentile), "value", "low", "high");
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
    double percentile = NAN;
    if (!query_wants_csv(request, &csv, error) ||
        !query_page_up_to(request, DEFAULT_HISTORY, LIMIT_HISTORY, &page, error) ||
        !query_number(request, "percentile", 0, 100, &percentile, error))
        return false;
    Db *db = request->db;
    g_autoptr(Series) series = series_load(db, request->project_id, request->id);
    if (!series)
        return not_found(request, "series", error);

    HistoryKey history = {request->project_id, series->id, query_branch_id(request)};
    Place end = page.has_cursor ? (Place){page.cursor[0], page.cursor[1], page.cursor[2]} : PLACE_LAST;
    if (csv) {
        Record blank;
        fill_csv_row(&blank, request, series, &(Point){0}, percentile);
        record_csv_header(reply_text(request, CSV_TYPE, "history.csv"), &blank);
    }
    if (csv && !query_text(request, "limit"))
        return add_all_csv_rows(request, series, history, end, percentile, error);
    g_autoptr(Points) points = points_before(db, history, end, (size_t)page.limit + 1);
    points_add_runs(db, request->project_id, points);
    size_t first = points->count > (size_t)page.limit; /* the one point too many only shows that there are more */
    if (csv)
        reply_older(request, points, first);
    return (csv ? add_csv_rows : history_json)(request, series, points, first, percentile, error);
}

const Route series_routes[] = {
    {"GET", PROJECT_PATH "/series/{id}/history", ACCESS_READ, IN_READ, get_history, .cacheable = true},
    {"GET", PROJECT_PATH "/series", ACCESS_READ, IN_READ, list_series, .cacheable = true},
    {"GET", PROJECT_PATH "/series/{id}", ACCESS_READ, IN_READ, get_series, .cacheable = true},
    {0},
};
