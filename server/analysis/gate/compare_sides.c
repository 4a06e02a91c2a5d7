/* Finds the runs that a side of a comparison names. */
#include "analysis/gate/compare.h"
#include "core/base/limits.h"
#include "store/history/branches.h"
#include "store/history/commits.h"
#include <string.h>

#define MOST_RUNS 200 /* of one commit: the newest count */

typedef struct {
    Db *db;
    int64_t project;
    const char *testbed;
    GArray *ids; /* newest first */
} Search;

/* Runs of a dirty tree name a commit without having measured it, so they count only where `branch` asks for them. */
static void add_commit_runs(Search *search, const char *commit, int64_t branch)
{
    RunFilter filter = {.commit = commit, .testbed = search->testbed, .limit = MOST_RUNS + 1};
    g_autoptr(GPtrArray) rows = runs_list(search->db, search->project, &filter);
    for (size_t i = 0; i < rows->len; i++) {
        const RunRow *row = rows->pdata[i];
        if (row->excluded || (branch && row->place.branch != branch))
            continue;
        g_autoptr(Run) header = g_str_equal(row->branch, LOCAL_BRANCH) ? run_row_header(search->db, row) : NULL;
        if (!header || !header->git.dirty)
            g_array_append_val(search->ids, row->place.id);
    }
}

static void find_commit(Search *search, const char *prefix)
{
    g_autofree char *commit = commit_complete(search->db, search->project, prefix);
    if (commit)
        add_commit_runs(search, commit, 0);
}

/* The runs of the same commit on the same branch. */
static void add_runs_beside(Search *search, const RunRow *row)
{
    if (row->commit && !g_str_equal(row->branch, LOCAL_BRANCH))
        add_commit_runs(search, row->commit, row->place.branch);
    else
        g_array_append_val(search->ids, row->place.id);
}

static void find_branch(Search *search, const char *name)
{
    RunFilter filter = {branch_find(search->db, search->project, name), .testbed = search->testbed, .limit = MOST_RUNS};
    g_autoptr(GPtrArray) rows = filter.branch ? runs_list(search->db, search->project, &filter) : g_ptr_array_new();
    for (size_t i = 0; i < rows->len && search->ids->len == 0; i++) {
        const RunRow *row = rows->pdata[i];
        if (!row->excluded)
            add_runs_beside(search, row);
    }
}

static void find_run(Search *search, const char *text)
{
    gint64 id;
    if (!g_ascii_string_to_signed(text, 10, 1, G_MAXINT64, &id, NULL))
        return;
    g_autoptr(RunRow) row = run_row_load(search->db, search->project, id);
    if (row)
        g_array_append_val(search->ids, row->place.id);
}

/* In the order in which a name with no prefix is tried. */
static const struct {
    const char *name;
    void (*find)(Search *search, const char *text);
} kinds[] = {{"branch", find_branch}, {"run", find_run}, {"commit", find_commit}};

/* Returns the kind of what was found, or of what was asked for by a prefix, or NULL. */
static const char *search_side(Search *search, const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        size_t length = strlen(kinds[i].name);
        if (g_str_has_prefix(text, kinds[i].name) && text[length] == ':') {
            kinds[i].find(search, text + length + 1);
            return kinds[i].name;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        kinds[i].find(search, text);
        if (search->ids->len > 0)
            return kinds[i].name;
    }
    return NULL;
}

void side_free(Side *side)
{
    g_ptr_array_unref(side->runs);
    g_ptr_array_unref(side->stored);
    g_free(side);
}

/* Only the oldest run of a side is asked for its surroundings, beyond its hardware class and host. */
static void drop_surroundings(Run *run)
{
    static const char *const needed[] = {"cpu", "arch", "cores", "host"};
    g_autoptr(cJSON) machine = run->machine;
    run->machine = machine ? cJSON_CreateObject() : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        json_set(&run->machine, needed[i], json_copy(json_get(machine, needed[i])));
    g_clear_pointer(&run->environment, cJSON_Delete);
    g_clear_pointer(&run->metadata, cJSON_Delete);
}

/* NULL if none of the runs is there. */
static Side *load_found(const Search *search, const char *kind, bool with_samples)
{
    const GArray *ids = search->ids;
    g_autoptr(Side) side = g_new(Side, 1);
    *side = (Side){kind, g_ptr_array_new_with_free_func((GDestroyNotify)stored_run_free), g_ptr_array_new(),
                   search->testbed};
    for (size_t i = 0, samples = 0, results = 0; i < ids->len; i++) {
        side->is_cut = i == MOST_RUNS || samples >= LIMIT_RUN_SAMPLES || results >= LIMIT_RESULTS;
        if (side->is_cut)
            break;
        StoredRun *stored = (with_samples ? run_load : run_load_summaries)(search->db, search->project, IDS(ids)[i]);
        if (!stored)
            continue;
        results += stored->run->results->len;
        for (size_t j = 0; j < stored->run->results->len; j++) {
            Result *result = stored->run->results->pdata[j];
            g_clear_pointer(&result->metadata, cJSON_Delete);
            samples += result->kept ? result->kept->n : result->n;
        }
        g_clear_pointer(&stored->row->header, g_free);
        if (side->runs->len)
            drop_surroundings(side->runs->pdata[0]);
        g_ptr_array_insert(side->stored, 0, stored);
        g_ptr_array_insert(side->runs, 0, stored->run);
    }
    return side->runs->len > 0 ? g_steal_pointer(&side) : NULL;
}

void side_move(Db *db, const Project *project, Side **side, int64_t run)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(RunRow) row = run_row_load(db, project->id, run);
    Search search = {db, project->id, (*side)->testbed, ids};
    if (row)
        add_runs_beside(&search, row);
    Side *moved = load_found(&search, (*side)->kind, false);
    if (moved) {
        side_free(*side);
        *side = moved;
    }
}

Side *side_load(Db *db, const Project *project, const char *field, const char *text, const char *testbed,
                GError **error)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    Search search = {db, project->id, testbed, ids};
    const char *kind = search_side(&search, text);
    Side *side = load_found(&search, kind, g_str_equal(field, "head"));
    if (side)
        return side;
    g_set_error(error, TAILMARK_ERROR, ERROR_NOT_FOUND, "%s: '%s' names no single %s with results%s%s", field, text,
                kind ? kind : "run, commit or branch", testbed ? " on the testbed " : "", testbed ? testbed : "");
    return NULL;
}
