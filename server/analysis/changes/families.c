/* Groups a branch's series into families, and finds those that have gone silent. */
#include "analysis/changes/families.h"
#include "analysis/changes/alerting.h"
#include "core/json/fields.h"
#include "store/history/runs.h"

#define MISSED_COMMITS 3
#define COMMITS_READ 2000

static guint family_hash(const void *key)
{
    const Series *series = key;
    return (g_str_hash(series->benchmark) * 31 + g_str_hash(series->params)) * 31 + g_str_hash(series->metric) +
           g_str_hash(series->testbed);
}

static gboolean same_family(const void *one, const void *other)
{
    const Series *a = one, *b = other;
    return g_str_equal(a->benchmark, b->benchmark) && g_str_equal(a->params, b->params) &&
           g_str_equal(a->metric, b->metric) && g_str_equal(a->unit, b->unit) && g_str_equal(a->testbed, b->testbed);
}

static void family_clear(void *family)
{
    g_array_unref(((Family *)family)->series);
}

Families *families_load(Db *db, int64_t project, int64_t branch)
{
    Families *families = g_new(Families, 1);
    *families = (Families){g_array_new(false, false, sizeof(Family)), statuses_list(db, project, branch)};
    g_array_set_clear_func(families->items, family_clear);
    g_autoptr(GHashTable) numbers = g_hash_table_new(family_hash, same_family); /* counted from 1 */
    for (guint i = 0; i < families->statuses->len; i++) {
        const SeriesStatus *status = families->statuses->pdata[i];
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, status->series));
        if (!number) {
            Family first = {.newest = status, .series = g_array_new(false, false, sizeof(int64_t))};
            number = g_array_append_val(families->items, first)->len;
            g_hash_table_insert(numbers, status->series, GUINT_TO_POINTER(number));
        }
        Family *family = &g_array_index(families->items, Family, number - 1);
        g_array_append_val(family->series, status->series->id);
        if (place_precedes(family->newest->place, status->place))
            family->newest = status;
    }
    return families;
}

void families_free(Families *families)
{
    if (!families)
        return;
    g_array_unref(families->items);
    g_ptr_array_unref(families->statuses);
    g_free(families);
}

/* Time counts from the first commit that the series missed, so neither a holiday nor a burst of commits that a slower
 * job has yet to reach makes it silent. `commits` is newest first. */
static bool is_overtaken(const SeriesStatus *status, const GArray *commits)
{
    const Place *places = (const Place *)(void *)commits->data;
    guint missed = 0;
    for (guint end = commits->len; missed < end;) {
        guint middle = (missed + end) / 2;
        if (places[middle].position > status->place.position)
            missed = middle + 1;
        else
            end = middle;
    }
    return missed >= MISSED_COMMITS && places[0].time - places[missed - 1].time >= status->patience;
}

void families_mark_silent(Db *db, int64_t project, int64_t branch, Families *families)
{
    g_autoptr(GArray) commits = branch_newest_places(db, project, branch, COMMITS_READ);
    int64_t now = time_now();
    for (guint i = 0; i < families->items->len; i++) {
        Family *family = &g_array_index(families->items, Family, i);
        const SeriesStatus *newest = family->newest;
        family->silent = newest->patience && !newest->imported && series_may_announce(newest->series, newest->muted) &&
                         ((newest->due && now > newest->due) || is_overtaken(newest, commits));
    }
}
