/* Keeps a tracked branch to one line of commits. */
#include "store/intake/lines.h"
#include "store/history/runs.h"

/* Marks that spread from a commit to its ancestors. */
enum { ON_LINE = 1, HAS_DESCENDANT = 2, HAS_KEPT_DESCENDANT = 4, WAS_PUSHED = 8 };

typedef struct Commit Commit;
struct Commit {
    const char *hash;
    Commit *parent;
    GSList *merged;  /* ancestors that first parents do not reach */
    Commit *meeting; /* the nearest commit on the line, by first parents; NULL if they do not lead to it */
    bool meeting_is_known;
    unsigned marks;

    /* Of its runs. */
    int64_t first_run, first_time, position;
    bool is_kept, is_replaced; /* it has some on the branch, and in the replaced history */
    bool was_pushed;           /* some are not imported */
};

typedef struct {
    Db *db;
    int64_t project, replaced;
    Branch branch;
    GHashTable *commits;
    GPtrArray *measured; /* those with runs, the one that was first seen last at the end */
} Graph;

static void commit_free(void *commit)
{
    g_slist_free(((Commit *)commit)->merged);
    g_free(commit);
}

static Commit *commit_named(Graph *graph, const char *hash)
{
    Commit *commit = hash ? g_hash_table_lookup(graph->commits, hash) : NULL;
    if (hash && !commit) {
        commit = g_new0(Commit, 1);
        commit->hash = g_strdup(hash);
        g_hash_table_insert(graph->commits, (char *)commit->hash, commit);
    }
    return commit;
}

static void load_links(Graph *graph)
{
    g_autoptr(Rows) rows =
        db_query(graph->db, "SELECT hash, parent, merged_by FROM commits WHERE project_id = ?1 AND provisional = 0",
                 graph->project);
    while (rows_next(rows)) {
        Commit *commit = commit_named(graph, rows_text(rows, 0)), *merge = commit_named(graph, rows_text(rows, 2));
        commit->parent = commit_named(graph, rows_text(rows, 1));
        if (merge)
            merge->merged = g_slist_prepend(merge->merged, commit);
    }
}

static void load_runs(Graph *graph)
{
    g_autoptr(Rows) rows = db_query(graph->db,
                                    "SELECT commit_hash, id, time, position, branch_id, imported FROM runs "
                                    "WHERE project_id = ?1 AND branch_id IN (?2, ?3) AND commit_hash IS NOT NULL "
                                    "ORDER BY id",
                                    graph->project, graph->branch.id, graph->replaced);
    while (rows_next(rows)) {
        Commit *commit = commit_named(graph, rows_text(rows, 0));
        if (!commit->first_run) {
            commit->first_run = rows_int(rows, 1);
            commit->first_time = rows_int(rows, 2);
            commit->position = rows_int(rows, 3);
            g_ptr_array_add(graph->measured, commit);
        }
        *(rows_int(rows, 4) == graph->branch.id ? &commit->is_kept : &commit->is_replaced) = true;
        commit->was_pushed |= !rows_int(rows, 5);
    }
}

/* Marks a commit, which may be NULL, and its first parents; with `merges`, all of its ancestors. */
static void spread(Commit *from, unsigned mark, bool merges)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (g_ptr_array_add(waiting, from); waiting->len;) {
        Commit *commit = g_ptr_array_steal_index(waiting, waiting->len - 1);
        for (; commit && !(commit->marks & mark); commit = commit->parent) {
            commit->marks |= mark;
            for (GSList *other = commit->merged; other && merges; other = other->next)
                g_ptr_array_add(waiting, other->data);
        }
    }
}

static Commit *meeting_of(Commit *commit)
{
    g_autoptr(GPtrArray) passed = g_ptr_array_new();
    for (; commit && !commit->meeting_is_known && !(commit->marks & ON_LINE); commit = commit->parent) {
        commit->meeting_is_known = true; /* which also ends ancestry that was posted in a circle */
        g_ptr_array_add(passed, commit);
    }
    Commit *meeting = !commit || commit->marks & ON_LINE ? commit : commit->meeting;
    for (guint i = 0; i < passed->len; i++)
        ((Commit *)passed->pdata[i])->meeting = meeting;
    return meeting;
}

static void draw_line(Graph *graph, Commit *tip)
{
    GHashTableIter all;
    Commit *commit;
    for (g_hash_table_iter_init(&all, graph->commits); g_hash_table_iter_next(&all, NULL, (void **)&commit);) {
        commit->marks &= ~(unsigned)ON_LINE;
        commit->meeting = NULL;
        commit->meeting_is_known = false;
    }
    spread(tip, ON_LINE, true);
}

/* Of the branch's ends, the one that was first seen last; one that was pushed, and has a parent, if there is any. */
static Commit *elect_tip(const Graph *graph)
{
    Commit *best = NULL;
    for (guint i = 0, best_rank = 0; i < graph->measured->len; i++) {
        Commit *commit = graph->measured->pdata[i];
        guint rank = 2 * (commit->parent != NULL) + commit->was_pushed;
        if (commit->is_kept && !(commit->marks & HAS_KEPT_DESCENDANT) && rank >= best_rank) {
            best = commit;
            best_rank = rank;
        }
    }
    return best;
}

/* Whether a commit that is new to the branch comes from a job that a force push overtook: it is no newer than the tip,
 * and it either continues a replaced line or was measured first. A run that is dated by its commit says nothing. */
static bool is_late(const Commit *commit, const Commit *tip, const Run *run, size_t most_steps)
{
    if (commit->position > tip->position)
        return false;
    const Commit *ancestor = commit->parent;
    while (ancestor && !ancestor->first_run && most_steps--)
        ancestor = ancestor->parent;
    return (ancestor && ancestor->is_replaced) ||
           (commit->first_time > run->git.time && run->git.time && commit->first_time < tip->first_time);
}

/* Draws the line. `run`, with its id, is the one that has just arrived, or NULL. */
static Commit *choose_tip(Graph *graph, const Run *run, int64_t id)
{
    for (guint i = 0; i < graph->measured->len; i++) {
        const Commit *commit = graph->measured->pdata[i];
        spread(commit->parent, HAS_DESCENDANT, true);
        spread(commit->is_kept ? commit->parent : NULL, HAS_KEPT_DESCENDANT, true);
    }
    Commit *tip = commit_named(graph, graph->branch.tip), *arrival = run ? commit_named(graph, run->git.commit) : NULL;
    if (!tip || !tip->is_kept)
        tip = elect_tip(graph);
    else if (arrival && arrival->first_run == id && !run->imported && !(arrival->marks & HAS_DESCENDANT) &&
             !is_late(arrival, tip, run, g_hash_table_size(graph->commits)))
        tip = arrival;
    draw_line(graph, tip);

    for (guint i = graph->measured->len; tip && i-- > 0;) {
        Commit *later = graph->measured->pdata[i];
        if (later != tip && !(later->marks & HAS_DESCENDANT) && meeting_of(later) == tip) {
            draw_line(graph, later);
            return later;
        }
    }
    return tip;
}

static void move_commit(const Graph *graph, const Commit *commit, int64_t from, const char *to)
{
    RunFilter filter = {.branch = from, .commit = commit->hash, .limit = INT64_MAX};
    g_autoptr(GPtrArray) runs = runs_list(graph->db, graph->project, &filter);
    for (guint i = 0; i < runs->len; i++)
        run_move_to_branch(graph->db, runs->pdata[i], to);
}

/* Returns whether the commit of `run` is replaced. */
static bool settle(Db *db, int64_t project, const char *name, const Run *run, int64_t id)
{
    g_autofree char *replaced = replaced_history_name(name);
    g_autoptr(Branch) branch = branch_load(db, project, name);
    if (!branch)
        return false;
    g_autoptr(GHashTable) commits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, commit_free);
    g_autoptr(GPtrArray) measured = g_ptr_array_new();
    Graph graph = {db, project, branch_find(db, project, replaced), *branch, commits, measured};
    load_links(&graph);
    load_runs(&graph);
    const Commit *tip = choose_tip(&graph, run, id);
    branch_set_tip(db, project, branch->id, tip ? tip->hash : NULL);

    /* Old history may hold commits that were merged in ways of which nothing tells, so it moves only with a push. */
    spread(commit_named(&graph, branch->tip), WAS_PUSHED, false);
    for (guint i = 0; i < measured->len; i++) {
        Commit *commit = measured->pdata[i];
        spread(commit->was_pushed || commit->is_replaced ? commit : NULL, WAS_PUSHED, false);
    }
    for (guint i = 0; i < measured->len; i++) {
        Commit *commit = measured->pdata[i];
        bool was_replaced = commit->is_replaced;
        commit->is_replaced =
            !(commit->marks & ON_LINE) && (was_replaced || (commit->marks & WAS_PUSHED && meeting_of(commit)));
        if (commit->is_replaced && commit->is_kept)
            move_commit(&graph, commit, branch->id, replaced);
        else if (was_replaced && !commit->is_replaced)
            move_commit(&graph, commit, graph.replaced, name);
    }
    branch_drop_if_empty(db, project, graph.replaced);
    return run && commit_named(&graph, run->git.commit)->is_replaced;
}

void line_settle(Db *db, int64_t project, const char *branch)
{
    settle(db, project, branch, NULL, 0);
}

static int64_t find_replaced(Db *db, int64_t project, const Branch *branch)
{
    g_autofree char *name = replaced_history_name(branch->name);
    return branch_find(db, project, name);
}

static bool extends_tip(const Branch *branch, const Git *git)
{
    return branch->tip && git->ancestors && g_strv_contains((const char *const *)git->ancestors, branch->tip);
}

static bool merges_replaced(Db *db, int64_t project, const Branch *branch, const Git *git)
{
    int64_t replaced = git->merged ? find_replaced(db, project, branch) : 0, position;
    return replaced &&
           commits_first_on_branch(db, project, replaced, git->merged, g_strv_length(git->merged), &position) >= 0;
}

/* Whether the commit was measured in a history before, or a descendant was. */
static bool is_old(Db *db, int64_t project, int64_t branch, const char *commit, int64_t id)
{
    return branch && (db_scalar(db,
                                "SELECT 1 FROM runs WHERE project_id = ?1 AND commit_hash = ?2 AND branch_id + 0 = ?3 "
                                "AND id + 0 < ?4 LIMIT 1",
                                project, commit, branch, id) ||
                      commit_leads_to_branch(db, project, commit, branch));
}

/* All but the last return spare the usual posts from reading the whole ancestry. */
bool line_take_run(Db *db, int64_t project, const Branch *branch, const Run *run, int64_t id, Placement placement)
{
    const Git *git = &run->git;
    if (!placement.joins_lines || run->imported) {
        if (g_strcmp0(git->commit, branch->tip) == 0)
            return false;
        if ((placement.is_alone && !(run->imported && branch->tip) && !git->merged) ||
            (extends_tip(branch, git) && !merges_replaced(db, project, branch, git))) {
            branch_set_tip(db, project, branch->id, git->commit);
            return false;
        }
        if (branch->tip && is_old(db, project, branch->id, git->commit, id))
            return false;
        if (run->imported && branch->tip && !is_old(db, project, find_replaced(db, project, branch), git->commit, id))
            return false;
    }
    commit_note_merged(db, project, git);
    return settle(db, project, branch->name, run, id);
}
