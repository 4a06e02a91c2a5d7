/* Reads accepted names from runs' headers. A pull request accepts what its newest commit's jobs said last. */
#include "analysis/gate/accepted.h"
#include "store/history/runs.h"

#define MOST_RUNS 100 /* of one pull request or commit */

typedef struct {
    Db *db;
    int64_t project;
    OnAccepted on_accepted;
    void *context;
    GHashTable *seen;
} Search;

/* Takes over `key`. */
static bool is_new(const Search *search, char *key)
{
    return g_hash_table_add(search->seen, key);
}

static void tell(const Search *search, const Git *git)
{
    const char *source = git->pull_request ? git->pull_request : git->commit;
    for (GStrv name = git->accepted; name && *name; name++)
        if (is_new(search, g_strjoin("\n", "name", source, *name, NULL)))
            search->on_accepted(*name, git->pull_request, git->pull_request ? NULL : git->commit, search->context);
}

/* Equal for two attempts at one job. */
static char *job_of(const RunRow *row, const Run *run)
{
    return g_strdup_printf("job\n%s\n%s\n%s\n%s\n%" G_GINT64_FORMAT, run->git.pull_request, row->testbed,
                           run->suite ? run->suite : "", run->suite_selection ? run->suite_selection : "",
                           row->result_count);
}

static void read_pull_request(const Search *search, const char *number)
{
    if (!is_new(search, g_strconcat("pull request\n", number, NULL)))
        return;
    g_autoptr(GPtrArray) rows = runs_of_pull_request(search->db, search->project, number, MOST_RUNS);
    for (guint i = 0; i < rows->len; i++) {
        const RunRow *row = rows->pdata[i], *newest = rows->pdata[0];
        g_autoptr(Run) run = g_strcmp0(row->commit, newest->commit) == 0 ? run_row_header(search->db, row) : NULL;
        if (run && g_strcmp0(run->suite_selection, SELECTION_SUSPECTS) != 0 && is_new(search, job_of(row, run)))
            tell(search, &run->git);
    }
}

static void read_commit(const Search *search, const char *commit)
{
    g_autoptr(GPtrArray) rows =
        runs_list(search->db, search->project, &(RunFilter){.commit = commit, .limit = MOST_RUNS});
    for (guint i = 0; i < rows->len; i++) {
        g_autoptr(Run) run = run_row_header(search->db, rows->pdata[i]);
        if (run && run->git.pull_request)
            read_pull_request(search, run->git.pull_request);
        else if (run && run->git.target_branch) /* of a merge queue; what a landed commit names has had its step */
            tell(search, &run->git);
    }
}

void accepted_find(Db *db, int64_t project, char *const *pull_requests, char *const *commits, OnAccepted on_accepted,
                   void *context)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = {db, project, on_accepted, context, seen};
    for (; *pull_requests; pull_requests++)
        read_pull_request(&search, *pull_requests);
    for (; *commits; commits++)
        read_commit(&search, *commits);
}

bool run_accepts(Db *db, int64_t project, int64_t id, const Series *series)
{
    g_autoptr(RunRow) row = run_row_load(db, project, id);
    g_autoptr(Run) run = row ? run_row_header(db, row) : NULL;
    g_autofree char *label = run && run->git.accepted ? series_label(series) : NULL;
    for (GStrv name = label ? run->git.accepted : NULL; name && *name; name++)
        if (g_pattern_match_simple(*name, series->benchmark) || g_pattern_match_simple(*name, label))
            return true;
    return false;
}
