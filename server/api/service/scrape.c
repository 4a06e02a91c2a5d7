/* What Prometheus scrapes: the service's figures, and each benchmark's newest result. */
#include "analysis/changes/catch_up.h"
#include "analysis/changes/families.h"
#include "api/access.h"
#include "api/metrics.h"
#include "store/findings/webhooks.h"
#include "store/history/analysis_queue.h"
#include "store/history/branches.h"
#include <math.h>

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"
#define LIMIT_SERIES 10000
#define LIMIT_LABELS_BYTES (2 << 20) /* of all series together */
#define PROJECTS_AT_ONCE 1000
#define SHORT_BACKLOG 100 /* a scrape waits for analysis only up to this, so that it answers when it is needed most */

typedef enum { SECONDS, BYTES, OTHER_UNIT, TIMESTAMP, FAILED, OVER_BUDGET, TRUSTWORTHY, GAUGES } Gauge;

static const char *const gauges[GAUGES][2] = {
    [SECONDS] = {"tailmark_result_seconds", "The newest result of a benchmark that measures time."},
    [BYTES] = {"tailmark_result_bytes", "The newest result of a benchmark that measures size."},
    [OTHER_UNIT] = {"tailmark_result_value", "The newest result of a benchmark in any other unit."},
    [TIMESTAMP] = {"tailmark_result_timestamp_seconds", "When the newest result was measured."},
    [FAILED] = {"tailmark_result_failed", "Whether the newest result is a failure."},
    [OVER_BUDGET] = {"tailmark_result_budget_missed", "Whether the newest result misses a budget."},
    [TRUSTWORTHY] = {"tailmark_result_tail_is_trustworthy", "Whether its p99 rests on enough single calls."},
};

typedef struct {
    char *labels;
    Gauge scale;           /* which of the first three it has */
    double percentiles[3]; /* NAN for those that are not shown */
    double facts[GAUGES];  /* from TIMESTAMP on */
} Row;

typedef struct {
    GArray *rows;
    size_t label_bytes;
    bool truncated;
} ResultRows;

static void row_clear(void *row)
{
    g_free(((Row *)row)->labels);
}

static Row row_of(const char *project, const char *branch, const SeriesStatus *status)
{
    const Series *series = status->series;
    const Summary *summary = &status->digest.summary;
    Gauge scale = is_time(series->unit) ? SECONDS : g_str_equal(series->unit, "bytes") ? BYTES : OTHER_UNIT;
    GString *labels = g_string_new(NULL);
    metric_label(labels, "project", project);
    metric_label(labels, "branch", branch);
    metric_label(labels, "testbed", series->testbed);
    metric_label(labels, "benchmark", series->benchmark);
    if (!g_str_equal(series->params, "{}"))
        metric_label(labels, "params", series->params);
    metric_label(labels, "metric", series->metric);
    if (scale != SECONDS)
        metric_label(labels, "unit", series->unit);

    double divisor = scale == SECONDS ? 1e9 : 1;
    return (Row){.labels = g_string_free(labels, false),
                 .scale = scale,
                 .percentiles = {summary->p50.value / divisor, judged_statistic(summary, STATISTIC_P95).value / divisor,
                                 judged_statistic(summary, STATISTIC_P99).value / divisor},
                 .facts = {[TIMESTAMP] = (double)status->place.time / 1000,
                           [FAILED] = status->digest.failed,
                           [OVER_BUDGET] = status->missed_budget != NULL,
                           [TRUSTWORTHY] = summary_tail_is_trustworthy(summary)}};
}

static void add_project(Db *db, const Request *request, const Project *project, ResultRows *results)
{
    const char *branch = branch_meant(db, project, query_text(request, "branch"));
    g_autoptr(Families) families = families_load(db, project->id, branch_find(db, project->id, branch));
    for (guint i = 0; i < families->items->len; i++) {
        results->truncated = results->rows->len == LIMIT_SERIES || results->label_bytes >= LIMIT_LABELS_BYTES;
        if (results->truncated)
            return;
        Row row = row_of(project->name, branch, g_array_index(families->items, Family, i).newest);
        results->label_bytes += strlen(row.labels);
        g_array_append_val(results->rows, row);
    }
}

static void add_readable_projects(Db *db, const Request *request, ResultRows *results)
{
    int64_t after = 0;
    for (guint count = PROJECTS_AT_ONCE; count == PROJECTS_AT_ONCE && !results->truncated;) {
        g_autoptr(GPtrArray) projects = projects_list(db, after, PROJECTS_AT_ONCE);
        count = projects->len;
        for (guint i = 0; i < count && !results->truncated; i++) {
            const Project *project = projects->pdata[i];
            after = project->id;
            if (access_to(request, project) >= ACCESS_READ)
                add_project(db, request, project, results);
        }
    }
}

static void append_gauge(GString *out, Gauge gauge, const GArray *rows)
{
    const char *name = gauges[gauge][0];
    g_autoptr(GString) labels = g_string_new(NULL);
    metric_begin(out, name, "gauge", gauges[gauge][1]);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        if (gauge >= TIMESTAMP)
            metric_sample(out, name, row->labels, row->facts[gauge]);
        for (size_t j = 0; gauge == row->scale && j < STATISTIC_COUNT && isfinite(row->percentiles[j]); j++) {
            metric_label(g_string_assign(labels, row->labels), "statistic", statistic_names[j]);
            metric_sample(out, name, labels->str, row->percentiles[j]);
        }
    }
}

/* Of the request's project, or else of all that the caller may read. */
static void append_results(Db *db, const Request *request, GString *out)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    g_array_set_clear_func(rows, row_clear);
    ResultRows results = {.rows = rows};
    if (request->project)
        add_project(db, request, request->project, &results);
    else
        add_readable_projects(db, request, &results);
    for (Gauge gauge = 0; gauge < GAUGES; gauge++)
        append_gauge(out, gauge, rows);
    metric_single(out, "tailmark_results_truncated", "gauge", "Whether results were left out of this reply.",
                  results.truncated);
}

static bool get_project_metrics(Request *request, GError **error)
{
    append_results(request->db, request, reply_text(request, METRICS_TYPE, NULL));
    return true;
}

typedef struct {
    Request *request;
    bool with_results;
    int64_t stretches, deliveries; /* that wait in the two queues */
    GArray *unanalysed;            /* ids of projects */
} Scrape;

static bool read_backlog(Db *db, void *context, GError **error)
{
    Scrape *scrape = context;
    g_clear_pointer(&scrape->unanalysed, g_array_unref);
    scrape->stretches = analysis_queue_length(db);
    scrape->deliveries = deliveries_count(db);
    scrape->unanalysed = analysis_queue_projects(db);
    return true;
}

static bool write_scrape(Db *db, void *context, GError **error)
{
    const Scrape *scrape = context;
    GString *out = g_string_truncate(scrape->request->text, 0);
    if (access_to(scrape->request, NULL) >= ACCESS_READ) {
        metrics_append_process(out);
        metric_single(out, "tailmark_analysis_queue_length", "gauge", "Stretches of history that await analysis.",
                      (double)scrape->stretches);
        metric_single(out, "tailmark_webhook_queue_length", "gauge", "Webhook messages that wait to be delivered.",
                      (double)scrape->deliveries);
    }
    if (scrape->with_results)
        append_results(db, scrape->request, out);
    return true;
}

static bool get_metrics(Request *request, GError **error)
{
    Store *store = request->app->store;
    Scrape scrape = {.request = request, .with_results = true};
    bool ok =
        query_bool(request, "results", &scrape.with_results, error) && store_read(store, read_backlog, &scrape, error);
    g_autoptr(GArray) unanalysed = scrape.unanalysed;
    for (guint i = 0; ok && scrape.with_results && scrape.stretches <= SHORT_BACKLOG && i < unanalysed->len; i++)
        analysis_catch_up(store, IDS(unanalysed)[i], NULL); /* if it fails, the queue's length shows it */
    reply_text(request, METRICS_TYPE, NULL);
    return ok && store_read(store, write_scrape, &scrape, error);
}

const Route metric_routes[] = {
    {"GET", "/metrics", ACCESS_READ, NO_TRANSACTION, get_metrics},
    {"GET", PROJECT_PATH "/metrics", ACCESS_READ, IN_READ, get_project_metrics, .analysed = true},
    {0},
};
