/* Fuzzes the statistics on any finite numbers, and reports on any runs. */
#include "core/model/document.h"
#include "core/report/compare.h"
#include "core/report/render.h"
#include "core/stats/paired.h"
#include "core/stats/summarise.h"
#include "stats/creep.h"
#include "stats/histogram.h"
#include "targets.h"
#include <expat.h>
#include <math.h>

#define MARKDOWN_BYTES 4000
#define MOST_PAIRED 24 /* resampling more would take most of the time */

static void check_estimate(Estimate estimate, double least, double most)
{
    g_assert_true(least <= estimate.value && estimate.value <= most);
    g_assert_false(estimate.low > estimate.value || estimate.high < estimate.value);
}

static void check_summary(const double *values, size_t n)
{
    g_autofree double *sorted = g_new(double, n);
    Summary summary = summary_of_samples(values, n, SAMPLE_CALL, &(Conditions){.clock_step_ns = 1}, sorted);
    for (size_t i = 0; i < n; i++)
        g_assert_true(sorted[i ? i - 1 : 0] <= sorted[i] && summary.min <= values[i] && values[i] <= summary.max);
    check_estimate(summary.p50, summary.min, summary.p95.value);
    check_estimate(summary.p95, summary.p50.value, summary.p99.value);
    check_estimate(summary.p99, summary.p95.value, summary.max);

    Bins bins = bins_for(&(Sorted){sorted, n}, 1);
    size_t counts[MOST_BINS] = {0}, tallied = bins_count(&bins, values, n, counts);
    for (size_t i = 0; i < bins.count; i++)
        tallied += counts[i];
    g_assert_cmpuint(tallied, ==, n);
    g_assert_cmpuint(tail_curve((Sorted){sorted, n}, (TailPoint[MOST_TAIL_POINTS]){0}), <=, MOST_TAIL_POINTS);
}

static void check_steps(const double *values, size_t n)
{
    Steps found;
    steps_find(values, n, SMALLEST_CREEP, 0, &found);
    for (size_t i = 0; i < found.count; i++)
        g_assert_true(found.steps[i].at < n && found.steps[i].at > (i ? found.steps[i - 1].at : 0));
    Creep creep;
    g_assert_true(!creep_find(values, n, &found, SMALLEST_CREEP, &creep) || creep.since < n);
}

static void check_figures(const double *values, size_t n)
{
    check_summary(values, n);
    check_steps(values, MIN(n, STEPS_WINDOW));
    if (n > 1 && n <= MOST_PAIRED)
        paired_compare(values, values + n / 2, n / 2, 0.5, SMALLEST_CREEP);
}

/* As raw doubles, and as one small number a byte, which gives ties and steps. */
void fuzz_statistics(const char *text, size_t length)
{
    size_t n;
    g_autofree double *values = doubles_of(text, MIN(length, 1024), &n);
    if (!n)
        return;
    check_figures(values, n);
    n = MIN(length, 400);
    g_autofree double *small = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        small[i] = (unsigned char)text[i];
    check_figures(small, n);
}

static char *rendered(const cJSON *report, ReportFormat format, size_t most_bytes)
{
    char *text = report_render(report, format, most_bytes);
    g_assert_true(g_utf8_validate(text, -1, NULL) && !strchr(text, '\033'));
    return text;
}

static void check_report_renders(const cJSON *report)
{
    g_free(rendered(report, REPORT_TEXT, 0));
    g_autofree char *markdown = rendered(report, REPORT_MARKDOWN, MARKDOWN_BYTES);
    g_assert_cmpuint(strlen(markdown), <=, MARKDOWN_BYTES);
    g_autofree char *json = rendered(report, REPORT_JSON, 0);
    g_autoptr(cJSON) back = json_parse(json, strlen(json), JSON_STRICT, NULL);
    g_assert_nonnull(back);

    g_autofree char *junit = rendered(report, REPORT_JUNIT, 0);
    XML_Parser parser = XML_ParserCreate(NULL);
    if (XML_Parse(parser, junit, (int)strlen(junit), true) != XML_STATUS_OK)
        g_error("%s in %s", XML_ErrorString(XML_GetErrorCode(parser)), junit);
    XML_ParserFree(parser);
}

/* A report as a server might send it. */
void fuzz_report(const char *text, size_t length)
{
    g_autoptr(cJSON) report = json_parse(text, length, JSON_STRICT, NULL);
    if (report)
        check_report_renders(report);
}

static void check_written_report(JsonWriter *out)
{
    g_autofree char *text = json_finish(out);
    g_autoptr(cJSON) report = json_parse(text, strlen(text), JSON_STRICT, NULL);
    g_assert_nonnull(json_get_string(report, "verdict"));
    check_report_renders(report);
}

/* A list of run documents: the first against the others. */
void fuzz_compare(const char *text, size_t length)
{
    g_autoptr(GPtrArray) head = run_parse_all(text, length, JSON_STRICT, NULL);
    if (!head)
        return;
    JsonWriter out = {0};
    judge_budgets(&out, head, NULL, NULL, true, NULL);
    check_written_report(&out);
    if (head->len < 2)
        return;
    g_autoptr(GPtrArray) base = run_list_new();
    g_ptr_array_add(base, g_ptr_array_steal_index(head, 0));
    compare_runs(&out, base, head, (char *[]){"accepted*", NULL});
    check_written_report(&out);
}
