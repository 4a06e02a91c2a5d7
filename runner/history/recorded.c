/* What a server already holds of the commits that a backfill is to measure. */
#include "history/recorded.h"
#include "core/model/document.h"

#define MOST_RUNS 1000000

struct Recorded {
    Client *client;
    GHashTable *runs; /* place -> GArray of ids, as doubles */
    GHashTable *own;  /* of places */
    double example;   /* an id, or 0 */
};

/* A key for a commit on a branch. A space can part the two, since no branch has one in its name. */
static char *place_of(const char *commit, const char *branch)
{
    return g_strjoin(" ", commit, branch, NULL);
}

static void add_run(Recorded *recorded, const cJSON *run, const char *key_prefix)
{
    const char *commit = json_get_string(json_get(run, "git"), "commit"), *key = json_get_string(run, "key");
    if (!commit || json_get_string(run, "excluded"))
        return;
    g_autofree char *place = place_of(commit, json_get_string(run, "branch"));
    double id = json_get_number(run, "id");
    GArray *ids = g_hash_table_lookup(recorded->runs, place);
    if (!ids)
        g_hash_table_insert(recorded->runs, g_strdup(place), ids = g_array_new(false, false, sizeof id));
    g_array_append_val(ids, id);
    if (key && g_str_has_prefix(key, key_prefix)) {
        g_hash_table_add(recorded->own, g_steal_pointer(&place));
        recorded->example = id;
    }
}

Recorded *recorded_load(Client *client, const char *testbed, const char *key_prefix, GError **error)
{
    g_autoptr(GString) path = g_string_new("runs");
    query_add(path, "testbed", testbed);
    g_autoptr(GError) problem = NULL;
    g_autoptr(cJSON) runs = client_list(client, path->str, "runs", MOST_RUNS, &problem);
    if (problem && problem->code != ERROR_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    Recorded *recorded = g_new(Recorded, 1);
    *recorded =
        (Recorded){client, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    const cJSON *run;
    cJSON_ArrayForEach (run, runs)
        add_run(recorded, run, key_prefix);
    return recorded;
}

void recorded_free(Recorded *recorded)
{
    g_hash_table_unref(recorded->runs);
    g_hash_table_unref(recorded->own);
    g_free(recorded);
}

bool recorded_by_backfill(const Recorded *recorded, const char *commit, const char *branch)
{
    g_autofree char *place = place_of(commit, branch);
    return g_hash_table_contains(recorded->own, place);
}

Run *recorded_example(const Recorded *recorded)
{
    g_autofree char *path = g_strdup_printf("runs/%.0f/document", recorded->example);
    g_autoptr(cJSON) document = recorded->example ? client_call(recorded->client, "GET", path, NULL, NULL) : NULL;
    return document ? run_decode(document, NULL) : NULL;
}

static bool add_measured_labels(const Recorded *recorded, double id, GHashTable *labels, GError **error)
{
    g_autofree char *path = g_strdup_printf("runs/%.0f", id);
    g_autoptr(cJSON) run = client_call(recorded->client, "GET", path, NULL, error);
    const cJSON *result;
    cJSON_ArrayForEach (result, json_get(run, "results"))
        if (!json_get_string(result, "error"))
            g_hash_table_add(labels, reply_label(json_get(result, "series")));
    return run != NULL;
}

bool recorded_count(const Recorded *recorded, const char *commit, const char *branch, const Run *like, guint *count,
                    GError **error)
{
    g_autofree char *place = place_of(commit, branch);
    const GArray *ids = g_hash_table_lookup(recorded->runs, place);
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; ids && i < ids->len; i++)
        if (!add_measured_labels(recorded, g_array_index(ids, double, i), labels, error))
            return false;
    *count = 0;
    for (guint i = 0; ids && i < like->results->len; i++) {
        const Result *result = like->results->pdata[i];
        g_autofree char *label = benchmark_label(result->benchmark, result->params, result->metric);
        *count += g_hash_table_contains(labels, label);
    }
    return true;
}
