/* How a project is doing since a release, a commit or a date. */
#include "analysis/trend.h"
#include "api/history/series.h"
#include "store/history/commits.h"
#include <math.h>

#define EXTREMES 5 /* of gains, and of losses */
#define BEGINNING "*"
#define PATH_DIGITS 1e4

/* Finds where the period starts, and the release that starts it, if one does. With nothing asked that is the newest
 * release that has commits after it. */
static bool find_start(const Request *request, int64_t branch, const GArray *releases, int64_t *position,
                       const char **release, GError **error)
{
    const char *since = query_text(request, "since");
    g_autoptr(GArray) newest = branch_milestones(request->db, request->project_id, branch, INT64_MAX, 1);
    *position = INT64_MIN;
    for (guint i = releases->len; i-- > 0 && newest->len;) {
        const Milestone *each = &g_array_index(releases, Milestone, i);
        if (since ? g_str_equal(since, each->tag) : each->position < g_array_index(newest, Milestone, 0).position) {
            *position = each->position;
            *release = each->tag;
            return true;
        }
    }
    if (!since || g_str_equal(since, BEGINNING))
        return true;
    int64_t time;
    if (strchr(since, '-') && query_time(request, "since", &time, NULL)) {
        *position = POSITION_OF_TIME(time);
        return true;
    }
    g_autofree char *commit = commit_complete(request->db, request->project_id, since);
    return (commit && commits_first_on_branch(request->db, request->project_id, branch, &commit, 1, position) == 0) ||
           fail(error, ERROR_NOT_FOUND, "since: '%.100s' is no date, and no release or measured commit of %s", since,
                query_branch(request));
}

/* The values that a field of the series takes, each once and in order. `offset` is the field's in a Series. */
static GStrv values_of(const Families *families, size_t offset)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < families->items->len; i++)
        g_hash_table_add(seen,
                         G_STRUCT_MEMBER(char *, g_array_index(families->items, Family, i).newest->series, offset));
    GList *sorted = g_list_sort(g_hash_table_get_keys(seen), (GCompareFunc)g_strcmp0);
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    for (const GList *each = sorted; each; each = each->next)
        g_strv_builder_add(values, each->data);
    g_list_free(sorted);
    return g_strv_builder_end(values);
}

static GPtrArray *choose_families(const Request *request, const Families *families, const char *metric)
{
    const char *testbed = query_text(request, "testbed"), *search = query_text(request, "search");
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < families->items->len; i++) {
        Family *family = &g_array_index(families->items, Family, i);
        const Series *series = family->newest->series;
        if (!family->newest->muted && g_str_equal(series->metric, metric) &&
            (!testbed || g_str_equal(series->testbed, testbed)) && (!search || series_matches(series, search)))
            g_ptr_array_add(chosen, family);
    }
    return chosen;
}

static void path_encode(JsonWriter *out, const char *key, const double *path, guint steps)
{
    json_begin_array(out, key);
    for (guint i = 0; i < steps; i++)
        json_number(out, NULL, path[i] < 0.01 ? path[i] : round(path[i] * PATH_DIGITS) / PATH_DIGITS);
    json_end_array(out);
}

static void benchmark_encode(JsonWriter *out, const BenchmarkTrend *trend, guint steps)
{
    json_begin_object(out, NULL);
    series_name_members(out, trend->status->series);
    json_number(out, "value", trend->value);
    json_number(out, "ratio", trend->ratio);
    json_string(out, "direction", !trend->has_moved ? NULL : trend->cost > 0 ? "regressed" : "improved");
    path_encode(out, "path", trend->path, steps);
    json_end_object(out);
}

/* Writes the largest of those that got worse, or better, and how many did. */
static void extremes_encode(JsonWriter *out, const GArray *benchmarks, bool worse, guint steps)
{
    int64_t count = 0;
    json_begin_array(out, worse ? "losses" : "gains");
    for (guint i = 0; i < benchmarks->len; i++) {
        const BenchmarkTrend *trend = &g_array_index(benchmarks, BenchmarkTrend, worse ? i : benchmarks->len - 1 - i);
        if (trend->has_moved && (trend->cost > 0) == worse && count++ < EXTREMES)
            benchmark_encode(out, trend, steps);
    }
    json_end_array(out);
    json_int(out, worse ? "regressed" : "improved", count);
}

static void milestones_encode(JsonWriter *out, const char *key, const GArray *milestones)
{
    json_begin_array(out, key);
    for (guint i = 0; i < milestones->len; i++) {
        const Milestone *each = &g_array_index(milestones, Milestone, i);
        json_begin_object(out, NULL);
        json_string(out, "commit", each->commit);
        json_time(out, "time", each->time);
        json_end_object(out);
    }
    json_end_array(out);
}

/* Each with the first of the places that is not before it, if it lies in the period. */
static void releases_encode(JsonWriter *out, const GArray *releases, const GArray *places)
{
    json_begin_array(out, "releases");
    for (guint i = 0, place = 0; i < releases->len; i++) {
        const Milestone *each = &g_array_index(releases, Milestone, i), *all = (const Milestone *)(void *)places->data;
        while (place + 1 < places->len && all[place].position < each->position)
            place++;
        json_begin_object(out, NULL);
        json_string(out, "name", each->tag);
        json_string(out, "commit", each->commit);
        json_time(out, "time", each->time);
        json_number(out, "place", places->len && each->position >= all->position ? place : NAN);
        json_end_object(out);
    }
    json_end_array(out);
}

static void trend_members(Request *request, const Trend *trend, guint steps, const Page *page)
{
    JsonWriter *out = &request->out;
    const GArray *benchmarks = trend->benchmarks;
    path_encode(out, "index", trend->index, steps);
    json_int(out, "count", benchmarks->len);
    extremes_encode(out, benchmarks, true, steps);
    extremes_encode(out, benchmarks, false, steps);
    int64_t first = CLAMP(page->cursor[0], 0, benchmarks->len), end = MIN(first + page->limit, benchmarks->len);
    json_begin_array(out, "rows");
    for (int64_t i = first; i < end; i++)
        benchmark_encode(out, &g_array_index(benchmarks, BenchmarkTrend, i), steps);
    json_end_array(out);
    reply_next(request, &end, end < benchmarks->len);
}

static bool get_trend(Request *request, GError **error)
{
    Db *db = request->db;
    int64_t project = request->project_id, branch = query_branch_id(request), start;
    Page page;
    int statistic = STATISTIC_P50;
    const char *release = NULL, *metric = query_text(request, "metric");
    g_autoptr(GArray) releases = branch_releases(db, project, branch);
    if (!query_page(request, &page, error) || !query_choice(request, "statistic", statistic_names, &statistic, error) ||
        !find_start(request, branch, releases, &start, &release, error))
        return false;
    g_autoptr(GArray) places = branch_milestones(db, project, branch, start, TREND_STEPS);
    g_autoptr(Families) families = families_load(db, project, places->len ? branch : 0);
    g_auto(GStrv) metrics = values_of(families, offsetof(Series, metric));
    g_auto(GStrv) testbeds = values_of(families, offsetof(Series, testbed));
    if (!metric)
        metric = !*metrics || g_strv_contains((const char *const *)metrics, "time") ? "time" : *metrics;
    g_autoptr(GPtrArray) chosen = choose_families(request, families, metric);
    g_auto(Trend) trend = trend_follow(db, project, branch, chosen, places, (Statistic)statistic);

    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_string(out, "branch", query_branch(request));
    json_string(out, "release", release);
    json_string(out, "statistic", statistic_names[statistic]);
    json_string(out, "metric", metric);
    json_strings(out, "metrics", metrics);
    json_strings(out, "testbeds", testbeds);
    releases_encode(out, releases, places);
    milestones_encode(out, "places", places);
    json_int(out, "left_out", chosen->len - trend.benchmarks->len);
    trend_members(request, &trend, places->len, &page);
    json_end_object(out);
    return true;
}

const Route trend_routes[] = {
    {"GET", PROJECT_PATH "/trend", ACCESS_READ, IN_READ, get_trend, .analysed = true},
    {0},
};
