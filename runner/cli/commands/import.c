/* tailmark import: moves another tool's history in, oldest commit first. */
#include "ci/publish.h"
#include "cli/options/options.h"
#include "core/model/commit_names.h"
#include "core/model/document.h"
#include <stdio.h>

typedef struct {
    size_t results, dirty, kept, without_cpu;
} ImportCounts;

static int64_t moment_of(const Run *run)
{
    return run->git.time ? run->git.time : run->time;
}

static int compare_runs_by_age(const void *a, const void *b)
{
    const Run *first = *(Run *const *)a, *second = *(Run *const *)b;
    if (moment_of(first) != moment_of(second))
        return moment_of(first) < moment_of(second) ? -1 : 1;
    return (first->time > second->time) - (first->time < second->time);
}

/* The key follows from what the file says and where the user puts it, and not from what git adds, so that importing
 * again from another clone, or from a file that has grown, adds only what is new. */
static void give_key(Run *run, const Origin *origin)
{
    g_auto(JsonWriter) out = {0};
    Run bare = run_without_commit_names(run);
    run_encode(&out, NULL, &bare);
    json_string(&out, NULL, origin->testbed ? origin->testbed : variable("TAILMARK_TESTBED"));
    json_string(&out, NULL, origin->branch);
    json_string(&out, NULL, run->git.commit ? NULL : origin->commit);
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const guchar *)out.text, out.length);
    run->key = g_strconcat("import-", digest, NULL);
}

static bool import_run(Run *run, Origin *origin, Destination *destination, ImportCounts *counts, GError **error)
{
    run->imported = true;
    run->git.detached = false; /* CI checks commits out that way; git says which branch holds them */
    bool has_own_key = run->key != NULL;
    if (!has_own_key)
        give_key(run, origin);
    if (!origin_apply(origin, run, error))
        return false;
    if (!run->time)
        run->time = run->git.time;
    counts->results += run->results->len;
    counts->dirty += run->git.dirty;
    counts->without_cpu += !json_get_string(run->machine, "cpu");

    g_autoptr(GError) problem = NULL;
    if (publish_run(destination, run, &problem))
        return true;
    if (!has_own_key && g_error_matches(problem, TAILMARK_ERROR, ERROR_CONFLICT)) {
        counts->kept++;
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

static void tell_done(guint runs, const ImportCounts *counts)
{
    note("moved in: %u run%s with %zu result%s; any that were there already were not added again", runs,
         runs == 1 ? "" : "s", counts->results, counts->results == 1 ? "" : "s");
    if (counts->kept)
        note("%zu of the runs had been moved in with other ancestry or metadata, and stay as they were", counts->kept);
    if (counts->dirty)
        note("%zu of the runs measured a dirty tree, so they are with the local runs, out of the branch's history",
             counts->dirty);
    if (counts->without_cpu)
        note("%zu of the runs name no CPU, so they are charted but 'tailmark check' holds no new result against them; "
             "it needs %d runs on the default branch, which 'tailmark backfill' can measure",
             counts->without_cpu, PAST_FEWEST);
}

static Status import_main(GOptionContext *options, GStrv *argv, GError **error)
{
    ImportOptions inputs = {0};
    g_auto(Origin) origin = {0};
    g_auto(Destination) destination = {.quiet = true};
    inputs_add_options(&inputs, options);
    origin_add_options(&origin, options);
    destination_add_options(&destination, options);
    if (!command_parse(options, argv, error) || !origin_prepare(&origin, error))
        return STATUS_ERROR;
    Client *client = destination_client(&destination, error);
    g_autoptr(GPtrArray) runs = client ? inputs_read(&inputs, *argv, error) : NULL;
    if (!runs)
        return STATUS_ERROR;

    g_ptr_array_sort(runs, compare_runs_by_age);
    ImportCounts counts = {0};
    for (guint i = 0; i < runs->len; i++) {
        progress_show("importing", i, runs->len);
        if (!import_run(runs->pdata[i], &origin, &destination, &counts, error)) {
            note("stopped at run %u of %u; the same command carries on from there", i + 1, runs->len);
            return STATUS_ERROR;
        }
        run_free(g_steal_pointer(&runs->pdata[i])); /* its ancestors can outweigh its results */
    }
    tell_done(runs->len, &counts);
    g_autofree char *page = g_strconcat("/projects/", destination.project, NULL);
    g_autofree char *link = client_url(client, page);
    puts(link);
    return STATUS_OK;
}

const Command command_import = {
    .name = "import",
    .arguments = "PATH...",
    .summary = "Move another tool's history in",
    .details = "Takes github-action-benchmark's data.js, asv's results folder, pytest-benchmark's storage folder, or\n"
               "anything else that 'tailmark convert' reads. Run it in a full clone, so that git can place the\n"
               "commits. Old changes notify nobody, and running it again adds only what is new.\n\n"
               "Examples:\n"
               "  git show gh-pages:dev/bench/data.js | tailmark import -\n"
               "  tailmark import .asv/results\n"
               "  tailmark import .benchmarks\n",
    .main = import_main,
};
