/* tailmark backfill: measures past commits, coarsely first, and posts each in its place. */
#include "ci/publish.h"
#include "cli/options/options.h"
#include "cli/output/results_view.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "history/bisection.h"
#include "history/line.h"
#include "history/recorded.h"
#include "process/interrupt.h"
#include <math.h>

#define MOST_FAILURES_AT_FIRST 8 /* with no success yet, the fault is more likely the recipe's than the commits' */

typedef struct {
    size_t at;
    char *reason;
} Failure;

typedef struct {
    Recipe recipe;
    Origin origin;
    Destination destination;
    char *limit;
    gboolean again;

    Line line;
    bool *visited;
    char *key_prefix;
    Recorded *recorded;
    Run *example;     /* a run that worked: a commit that fails is posted under its benchmarks' names */
    GArray *failures; /* of Failure, not yet posted: they wait for a commit that works */
    guint measured, failed, skipped;
} Backfill;

static void failure_clear(void *failure)
{
    g_free(((Failure *)failure)->reason);
}

static void backfill_clear(Backfill *backfill)
{
    recipe_clear(&backfill->recipe);
    origin_clear(&backfill->origin);
    destination_clear(&backfill->destination);
    line_clear(&backfill->line);
    g_free(backfill->visited);
    g_free(backfill->key_prefix);
    g_clear_pointer(&backfill->recorded, recorded_free);
    g_clear_pointer(&backfill->example, run_free);
    g_clear_pointer(&backfill->failures, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backfill, backfill_clear)

static const char *branch_at(const Backfill *backfill, size_t at)
{
    const Origin *origin = &backfill->origin;
    return origin->branch ? origin->branch
                          : line_branch_of(&backfill->line, origin->checkout, backfill->line.commits[at]);
}

/* Stands for what is built and measured, so that the same backfill knows its own runs again. */
static char *key_prefix_of(const Recipe *recipe)
{
    const Workload *w = &recipe->workload;
    const char *const texts[] = {recipe->build,
                                 recipe->harness,
                                 recipe->harness_output,
                                 recipe->scratch->prefix,
                                 w->suite,
                                 w->name,
                                 w->version,
                                 w->tags,
                                 w->set,
                                 w->threads,
                                 w->python,
                                 w->memory         ? "memory"
                                 : w->instructions ? INSTRUCTIONS
                                                   : NULL};
    char *const *const lists[] = {recipe->command, recipe->carried, w->params, w->cases};
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_string_append_printf(all, "%s\n", texts[i] ? texts[i] : "");
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char *const *word = lists[i]; word && *word; word++)
            g_string_append_printf(all, "%zu %s\n", i, *word);
    if (w->call_rates)
        g_string_append_printf(all, "rate %s\n", w->call_rates);
    if (w->concurrencies)
        g_string_append_printf(all, "concurrency %s\n", w->concurrencies);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all->str, (gssize)all->len);
    return g_strdup_printf("backfill-%.16s-", hash);
}

static bool prepare_origin(Origin *origin, GError **error)
{
    if (!origin_prepare(origin, error))
        return false;
    if (origin->commit || origin->pull_request || origin->target_branch || origin->fork)
        return fail(error, ERROR_INVALID,
                    "--commit, --pull-request, --target-branch and --fork do not apply to a range");
    return origin->checkout || fail(error, ERROR_INVALID, "this needs a git checkout");
}

static void note_default_testbed(const Origin *origin)
{
    if (!origin->ci->present && !origin->testbed && !variable("TAILMARK_TESTBED"))
        note(
            "these runs go to the testbed 'local', and a check in CI looks only at 'ci', on its own CPU model. To give "
            "that a history, run this in a CI job, or on the same kind of machine with --testbed ci");
}

static bool prepare(Backfill *backfill, char **arguments, GError **error)
{
    Recipe *recipe = &backfill->recipe;
    if (g_strv_length(arguments) != 1)
        return fail(error, ERROR_INVALID, "give one range, such as v1.0..main; a command goes after --");
    if (!recipe_fill_from_config(recipe, NULL, error))
        return false;
    if (recipe->harness && command_has_flag("repeats"))
        return fail(error, ERROR_INVALID, "--repeats does not apply: a harness runs once for each commit");
    Client *client = destination_client(&backfill->destination, error);
    if (!client || !recipe_prepare(recipe, error) || !prepare_origin(&backfill->origin, error) ||
        !line_of_range(arguments[0], &backfill->line, error))
        return false;
    if (!branch_at(backfill, backfill->line.count - 1) || !branch_at(backfill, 0))
        return fail(error, ERROR_INVALID, "no branch is known to hold %s: name one with --branch", arguments[0]);
    note_default_testbed(&backfill->origin);
    backfill->destination.quiet = true;
    backfill->key_prefix = key_prefix_of(recipe);
    if (!(backfill->recorded = recorded_load(client, origin_testbed(&backfill->origin), backfill->key_prefix, error)))
        return false;
    backfill->example = recorded_example(backfill->recorded);
    backfill->failures = g_array_new(false, false, sizeof(Failure));
    g_array_set_clear_func(backfill->failures, failure_clear);
    backfill->visited = g_new0(bool, backfill->line.count);
    for (size_t at = 0; at < backfill->line.count && !backfill->again; at++) {
        backfill->visited[at] =
            recorded_by_backfill(backfill->recorded, backfill->line.commits[at], branch_at(backfill, at));
        backfill->skipped += backfill->visited[at];
    }
    return true;
}

/* The newest, then the oldest, then the middle of the widest gap: stopped at any time, the chart spans the range. */
static size_t next_commit(const Backfill *backfill)
{
    size_t count = backfill->line.count;
    if (!backfill->visited[count - 1])
        return count - 1;
    return backfill->visited[0] ? widest_gap_middle(backfill->visited, 0, count) : 0;
}

/* Whether another run, such as CI's, has measured the commit. An old commit may have only some of today's benchmarks,
 * unless they are carried into it. */
static bool is_measured(const Backfill *backfill, size_t at, bool *measured, GError **error)
{
    const Run *like = backfill->example ? backfill->example : backfill->recipe.listed;
    guint count = 0;
    if (like && !backfill->again &&
        !recorded_count(backfill->recorded, backfill->line.commits[at], branch_at(backfill, at), like, &count, error))
        return false;
    *measured = count > 0 && (!backfill->recipe.carried || count == like->results->len);
    return true;
}

static bool place_run(Backfill *backfill, size_t at, Run *run, GError **error)
{
    /* What a harness has read from the temporary checkout is replaced. */
    g_autoptr(Run) discarded = run_new();
    discarded->git = run->git;
    discarded->key = run->key;
    run->git = (Git){.commit = g_strdup(backfill->line.commits[at]), .branch = g_strdup(branch_at(backfill, at))};
    g_autofree char *unique = g_uuid_string_random();
    run->key = g_strconcat(backfill->key_prefix, unique, NULL);
    /* Charts and changes are dated by their runs, and the order of measuring is not that of history. */
    run->time = checkout_commit_time(backfill->origin.checkout, run->git.commit);
    run->imported = true;                                       /* so that what it reveals alerts nobody */
    text_set(&run->testbed, origin_testbed(&backfill->origin)); /* an imported run gets none by default */
    origin_describe_machine(&backfill->origin, run);
    return origin_apply(&backfill->origin, run, error);
}

static bool post(Backfill *backfill, size_t at, GPtrArray *runs, GError **error)
{
    for (guint i = 0; i < runs->len; i++)
        if (!place_run(backfill, at, runs->pdata[i], error))
            return false;
    if (publish_runs(&backfill->destination, runs, error))
        return true;
    publish_later(&backfill->destination, runs, error);
    return false;
}

/* The benchmarks of `like`, each failed for a reason. */
static Run *failed_run(const Run *like, const char *reason)
{
    Run *run = run_new();
    run->suite = g_strdup(like->suite);
    run->suite_version = g_strdup(like->suite_version);
    run->machine = json_copy(like->machine);
    for (guint i = 0; i < like->results->len; i++) {
        const Result *model = like->results->pdata[i];
        Result *result = g_new(Result, 1);
        *result = (Result){.benchmark = g_strdup(model->benchmark),
                           .group = g_strdup(model->group),
                           .version = g_strdup(model->version),
                           .metric = g_strdup(model->metric),
                           .unit = g_strdup(model->unit),
                           .params = json_copy(model->params),
                           .tags = g_strdupv(model->tags),
                           .better = model->better,
                           .value = NAN,
                           .warmup = -1,
                           .frames = model->frames,
                           .error = g_strdup(reason)};
        g_ptr_array_add(run->results, result);
    }
    return run;
}

static bool post_failures(Backfill *backfill, GError **error)
{
    for (; backfill->example && backfill->failures->len; g_array_remove_index(backfill->failures, 0)) {
        const Failure *failure = &g_array_index(backfill->failures, Failure, 0);
        g_autoptr(GPtrArray) runs = run_list_new();
        g_ptr_array_add(runs, failed_run(backfill->example, failure->reason));
        if (!post(backfill, failure->at, runs, error))
            return false;
    }
    return true;
}

static bool has_figures(const GPtrArray *runs)
{
    for (guint i = 0; i < runs->len; i++) {
        const GPtrArray *results = ((const Run *)runs->pdata[i])->results;
        for (guint j = 0; j < results->len; j++)
            if (!((const Result *)results->pdata[j])->error)
                return true;
    }
    return false;
}

/* Leaves either *runs or *reason, unless the backfill has to stop. */
static bool measure(const Backfill *backfill, size_t at, GPtrArray **runs, char **reason, GError **error)
{
    g_autoptr(Build) build = build_new(&backfill->recipe, backfill->line.commits[at], error);
    if (!build)
        return false;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) problem = NULL;
    *runs = build->failure ? NULL : build_measure(build, notes, &problem);
    *reason = g_strdup(problem ? problem->message : build->failure);
    for (guint i = 0; i < notes->len && !backfill->measured; i++)
        note("%s", (const char *)notes->pdata[i]);
    if (*runs && !has_figures(*runs)) {
        *reason = g_strdup(((const Result *)((const Run *)(*runs)->pdata[0])->results->pdata[0])->error);
        g_clear_pointer(runs, g_ptr_array_unref);
    }
    return *runs || interrupt_check(error);
}

static bool fill_in(Backfill *backfill, size_t at, GError **error)
{
    bool measured;
    if (!is_measured(backfill, at, &measured, error))
        return false;
    if (measured) {
        backfill->skipped++;
        return true;
    }
    g_autofree char *title = commit_title(backfill->line.commits[at]);
    note("[%u/%zu] %s", backfill->measured + backfill->failed + backfill->skipped + 1, backfill->line.count, title);
    g_autoptr(GPtrArray) runs = NULL;
    g_autofree char *reason = NULL;
    if (!measure(backfill, at, &runs, &reason, error))
        return false;
    if (!runs) {
        note("%s", reason);
        backfill->failed++;
        g_array_append_vals(backfill->failures, &(Failure){at, g_utf8_make_valid(reason, -1)}, 1);
        return true;
    }
    for (guint i = 0; i < runs->len; i++)
        results_note_failures(runs->pdata[i]);
    if (!backfill->example) { /* only now is it known what a suite or harness measures */
        backfill->example = failed_run(runs->pdata[0], "");
        if (!is_measured(backfill, at, &measured, error))
            return false;
    }
    if (!measured && !post(backfill, at, runs, error))
        return false;
    ++*(measured ? &backfill->skipped : &backfill->measured);
    return true;
}

static bool fill_range(Backfill *backfill, guint limit, GError **error)
{
    for (size_t at;
         backfill->measured + backfill->failed < limit && (at = next_commit(backfill)) < backfill->line.count;) {
        backfill->visited[at] = true;
        if (!interrupt_check(error) || !fill_in(backfill, at, error) || !post_failures(backfill, error))
            return false;
        if (backfill->failures->len >= MOST_FAILURES_AT_FIRST)
            break;
    }
    return !backfill->failures->len ||
           fail(error, ERROR_INVALID, "no commit that was tried could be measured, so nothing is posted");
}

static Status backfill_main(GOptionContext *options, GStrv *argv, GError **error)
{
    g_auto(Backfill) backfill = {0};
    const GOptionEntry entries[] = {
        TEXT_FLAG("limit", &backfill.limit, "Stop after this many commits, spread over the range", "N"),
        SWITCH_FLAG("again", &backfill.again, "Also measure the commits that have results"),
        {0},
    };
    command_add_flags(options, entries);
    recipe_add_options(&backfill.recipe, options);
    origin_add_options(&backfill.origin, options);
    destination_add_options(&backfill.destination, options);
    int limit = G_MAXINT;
    if (!recipe_parse(&backfill.recipe, options, argv, error) ||
        !parse_count("--limit", backfill.limit, 1, G_MAXINT, &limit, error) || !prepare(&backfill, *argv, error))
        return STATUS_ERROR;

    bool filled = fill_range(&backfill, (guint)limit, error);
    guint failed = backfill.failed - backfill.failures->len;
    size_t left = backfill.line.count - backfill.measured - failed - backfill.skipped;
    printf("%zu commit%s: %u measured, %u recorded as failed, %u already done, %zu left.%s\n", backfill.line.count,
           backfill.line.count == 1 ? "" : "s", backfill.measured, failed, backfill.skipped, left,
           left && !backfill.again && !backfill.failures->len ? " The same command goes on from here." : "");
    if (backfill.destination.link)
        note("the last run posted: %s", backfill.destination.link);
    return filled ? STATUS_OK : STATUS_ERROR;
}

const Command command_backfill = {
    .name = "backfill",
    .arguments = "RANGE [-- COMMAND...]",
    .summary = "Measure past commits, and post each in its place",
    .details =
        "RANGE is OLD..NEW, or one revision for all its history, along first parents. The ends come first, then\n"
        "ever finer steps between them. Each commit is built in a temporary checkout. Commits that have results\n"
        "are skipped, so the same command resumes. What a backfill reveals sends no alert.\n\n"
        "Examples:\n"
        "  tailmark backfill v1.0..main --build make -- ./decode sample.bin\n"
        "  tailmark backfill main --limit 30 --carry bench --suite bench/suite.py\n",
    .first_flags = "build suite carry",
    .main = backfill_main,
};
