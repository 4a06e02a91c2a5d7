/* Routes that mute a benchmark or give it its own smallest change of interest. */
#include "store/findings/benchmark_settings.h"
#include "api/request.h"
#include "core/base/limits.h"
#include "store/history/analysis_queue.h"
#include "store/history/series.h"
#include <math.h>

#define LEAST_SMALLEST_CHANGE 1e-6
#define MOST_SMALLEST_CHANGE 100

static void setting_encode(JsonWriter *out, const char *benchmark, BenchmarkSetting setting)
{
    json_begin_object(out, NULL);
    json_string(out, "benchmark", benchmark);
    json_bool(out, "muted", setting.muted);
    json_number(out, "smallest_change", setting.smallest_change > 0 ? setting.smallest_change : NAN);
    json_end_object(out);
}

static bool list_benchmark_settings(Request *request, GError **error)
{
    Page page;
    if (!query_page(request, &page, error))
        return false;
    page.cursor[0] = CLAMP(page.cursor[0], 0, INT32_MAX); /* an offset */
    g_autoptr(GPtrArray) list =
        benchmark_settings_list(request->db, request->project->id, page.cursor[0], page.limit + 1);
    for (const NamedSetting *named; (named = page_step(request, &page, "settings", list, 1));) {
        setting_encode(&request->out, named->benchmark, named->setting);
        page.cursor[0]++;
    }
    return true;
}

static void analyse_again(Db *db, int64_t project, const char *benchmark)
{
    SeriesFilter filter = {.benchmark = benchmark, .with_archived = true, .limit = INT32_MAX};
    g_autoptr(GPtrArray) all = series_list(db, project, &filter);
    g_autofree int64_t *ids = g_new(int64_t, all->len);
    for (guint i = 0; i < all->len; i++)
        ids[i] = ((const Series *)all->pdata[i])->id;
    analysis_queue_add_series(db, project, ids, all->len);
}

/* A member that is left out keeps its value, and a null smallest_change goes back to the default. */
static bool put_benchmark_setting(Request *request, GError **error)
{
    int64_t project = request->project->id;
    g_autofree char *name = NULL;
    if (!field_name(request->body, "benchmark", LIMIT_NAME_BYTES, &name, error))
        return false;
    if (!name)
        return fail(error, ERROR_INVALID, "benchmark: is required");
    g_autofree char *benchmark = benchmark_resolve(request->db, project, name);
    BenchmarkSetting old = benchmark_setting_find(request->db, project, benchmark), setting = old;
    if (json_get(request->body, "smallest_change"))
        setting.smallest_change = 0;
    if (!field_bool(request->body, "muted", &setting.muted, error) ||
        !field_number(request->body, "smallest_change", 0, MOST_SMALLEST_CHANGE, &setting.smallest_change, error) ||
        !fields_all_read(request->body, error))
        return false;
    if (setting.smallest_change > 0 && setting.smallest_change < LEAST_SMALLEST_CHANGE)
        return fail(error, ERROR_INVALID, "smallest_change: must be at least %g, or null", LEAST_SMALLEST_CHANGE);
    benchmark_setting_save(request->db, project, benchmark, setting);
    if (setting.smallest_change != old.smallest_change)
        analyse_again(request->db, project, benchmark);
    setting_encode(&request->out, benchmark, setting);
    setting_encode(&request->activity.before, benchmark, old);
    setting_encode(&request->activity.after, benchmark, setting);
    request->activity.benchmark = g_steal_pointer(&benchmark);
    return true;
}

const Route setting_routes[] = {
    {"GET", PROJECT_PATH "/benchmark-settings", ACCESS_READ, IN_READ, list_benchmark_settings},
    {"PUT", PROJECT_PATH "/benchmark-settings", ACCESS_WRITE, IN_WRITE, put_benchmark_setting,
     .logs = "benchmark.changed", .takes_object = true},
    {0},
};
