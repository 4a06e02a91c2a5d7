/* One flat table across series, for pandas and spreadsheets: by series, then branch, then history order. */
#include "api/encode.h"
#include "api/history/series.h"
#include "api/history/table_columns.h"
#include "store/history/branches.h"

#define BATCH 1000
#define FIRST_BATCH 32 /* of a series' points, since a short period needs few */
#define EVERY_BRANCH "*"
#define DAY_MS (24 * 3600 * 1000)

typedef struct {
    Request *request;
    TableColumns *columns;
    bool csv;
    int64_t since, until;
    GHashTable *spans; /* with a period: where on each branch its runs lie, so that the rest need not be read */
    int64_t left;      /* rows that still fit the page */
    bool full;         /* and there is one more */
    int64_t last[CURSOR_PARTS]; /* the cursor of the last row: series, branch and place */
} Table;

static void fill_row(Record *row, const Table *table, const Series *series, const char *branch, const Point *point)
{
    row->count = 0;
    series_fields(row, series, SERIES_ROW);
    record_add(row, {"branch", AS_STRING, .text = branch});
    if (table->csv)
        point_csv_fields(row, point);
    else
        point_fields(row, point, series->unit);
}

static void write_row(const Table *table, const Series *series, const char *branch, const Point *point)
{
    Request *request = table->request;
    Record row;
    fill_row(&row, table, series, branch, point);
    if (table->csv) {
        record_csv(request->text, &row);
        table_columns_csv(table->columns, request->text, point);
        return;
    }
    json_begin_object(&request->out, NULL);
    record_members(&request->out, &row);
    table_columns_members(table->columns, &request->out, point);
    json_end_object(&request->out);
}

static void keep_in_range(const Table *table, Points *points)
{
    size_t kept = 0;
    for (size_t i = 0; i < points->count; i++)
        if (points->items[i].place.time >= table->since && points->items[i].place.time <= table->until)
            points->items[kept++] = points->items[i];
    points->count = kept;
}

static bool add_history(Table *table, const Series *series, HistoryKey history, Place after, GError **error)
{
    Request *request = table->request;
    const BranchSpan *span =
        table->spans ? g_hash_table_lookup(table->spans, &history.branch) : &(BranchSpan){0, INT64_MIN, INT64_MAX};
    if (!span)
        return true;
    if (after.position < span->low)
        after = PLACE_BEFORE(span->low);
    g_autofree char *branch = branch_name(request->db, history.project, history.branch);
    size_t batch = FIRST_BATCH;
    for (bool more = true; more && !table->full;) {
        g_autoptr(Points) points = points_after(request->db, history, after, batch);
        if (points->count)
            after = points->items[points->count - 1].place;
        more = points->count == batch && after.position <= span->high;
        batch = BATCH;
        keep_in_range(table, points);
        table->full = (int64_t)points->count > table->left;
        points->count = MIN(points->count, (size_t)table->left);
        table->left -= (int64_t)points->count;
        points_add_runs(request->db, history.project, points);
        for (size_t i = 0; i < points->count; i++) {
            const Point *point = &points->items[i];
            write_row(table, series, branch, point);
            int64_t cursor[] = {history.series, history.branch, point->place.position, point->place.time,
                                point->place.result};
            memcpy(table->last, cursor, sizeof cursor);
            if (!reply_spool(request, error))
                return false;
        }
    }
    return true;
}

/* `only` is the one branch wanted, or -1 for all of them. */
static bool add_series(Table *table, const Series *series, int64_t only, const Page *page, GError **error)
{
    HistoryKey history = {table->request->project_id, series->id, only};
    bool resumes = series->id == page->cursor[0];
    Place after = resumes ? (Place){page->cursor[2], page->cursor[3], page->cursor[4]} : PLACE_FIRST;
    if (only >= 0)
        return add_history(table, series, history, after, error);
    Db *db = table->request->db;
    history.branch = resumes ? page->cursor[1] : points_next_branch(db, history.project, history.series, 0);
    for (; history.branch && !table->full; after = PLACE_FIRST) {
        if (!add_history(table, series, history, after, error))
            return false;
        history.branch = points_next_branch(db, history.project, history.series, history.branch);
    }
    return true;
}

static bool add_all(Table *table, SeriesFilter *filter, const Page *page, GError **error)
{
    Request *request = table->request;
    const char *branch = query_branch(request);
    int64_t only = g_str_equal(branch, EVERY_BRANCH) ? -1 : branch_find(request->db, request->project_id, branch);
    filter->after = MAX(page->cursor[0], 1) - 1;
    filter->limit = BATCH;
    for (bool more = true; more && !table->full;) {
        g_autoptr(GPtrArray) list = series_list(request->db, request->project_id, filter);
        more = list->len == BATCH;
        for (guint i = 0; i < list->len && !table->full; i++) {
            const Series *series = list->pdata[i];
            if (table_columns_choose(table->columns, series) && !add_series(table, series, only, page, error))
                return false;
            filter->after = series->id;
        }
    }
    return true;
}

/* Every page has the parameters of all the series that the filters leave. */
static void write_csv_header(Table *table, SeriesFilter filter)
{
    Request *request = table->request;
    filter.limit = BATCH;
    for (bool more = true; more; db_let_go(request->db)) {
        g_autoptr(GPtrArray) list = series_list(request->db, request->project_id, &filter);
        more = list->len == BATCH;
        for (guint i = 0; i < list->len; i++) {
            const Series *series = list->pdata[i];
            if (table_columns_choose(table->columns, series))
                table_columns_add_params(table->columns);
            filter.after = series->id;
        }
    }
    Record blank;
    fill_row(&blank, table, &(Series){0}, NULL, &(Point){0});
    record_csv_header(reply_text(request, CSV_TYPE, "table.csv"), &blank);
    table_columns_csv_header(table->columns, request->text);
}

static bool get_table(Request *request, GError **error)
{
    Table table = {.request = request, .since = INT64_MIN, .until = INT64_MAX};
    SeriesFilter filter;
    Page page;
    /* Few readers of CSV follow a link, so it holds every row unless told otherwise. */
    if (!query_wants_csv(request, &table.csv, error) || !query_series_filter(request, &filter, error) ||
        !(table.csv ? query_page_up_to(request, INT64_MAX, INT64_MAX, &page, error)
                    : query_page(request, &page, error)) ||
        !query_time(request, "since", &table.since, error) || !query_time(request, "until", &table.until, error))
        return false;
    g_autoptr(TableColumns) columns = table.columns = table_columns_read(request, error);
    if (!columns)
        return false;
    const char *until = query_text(request, "until");
    if (until && !strchr(until, ':'))
        table.until += DAY_MS - 1; /* a bare date includes its whole day */
    table.left = page.limit;
    g_autoptr(GHashTable) spans = until || query_text(request, "since")
                                      ? runs_span(request->db, request->project_id, table.since, table.until)
                                      : NULL;
    table.spans = spans;

    if (table.csv) {
        write_csv_header(&table, filter);
        bool ok = add_all(&table, &filter, &page, error);
        reply_next(request, table.last, table.full ? CURSOR_PARTS : 0);
        return ok;
    }
    json_begin_object(&request->out, NULL);
    json_begin_array(&request->out, "rows");
    bool ok = add_all(&table, &filter, &page, error);
    json_end_array(&request->out);
    reply_next(request, table.last, table.full ? CURSOR_PARTS : 0);
    json_end_object(&request->out);
    return ok;
}

const Route table_routes[] = {
    {"GET", PROJECT_PATH "/table", ACCESS_READ, IN_READ, get_table, .cacheable = true},
    {0},
};
