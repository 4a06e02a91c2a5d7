/* tailmark compare: two files with no server, or two runs, commits or branches with one. */
#include "core/report/compare.h"
#include "cli/options/options.h"
#include "cli/output/reporting.h"
#include "core/base/text.h"
#include "core/model/redact.h"
#include "git/git.h"

static bool is_path(const char *side)
{
    return g_str_equal(side, "-") || g_file_test(side, G_FILE_TEST_EXISTS);
}

static GPtrArray *read_side(const ImportOptions *inputs, char *path, GError **error)
{
    GPtrArray *runs = inputs_read(inputs, (char *[]){path, NULL}, error);
    for (guint i = 0; runs && i < runs->len; i++)
        run_redact(runs->pdata[i]);
    return runs;
}

/* Bare numbers are named after their file, so before.txt and after.txt would otherwise have nothing in common. */
static void pair_lone_results(GPtrArray *base, GPtrArray *head, const char *base_path)
{
    GPtrArray *before = ((Run *)base->pdata[0])->results, *after = ((Run *)head->pdata[0])->results;
    if (base->len != 1 || head->len != 1 || before->len != 1 || after->len != 1)
        return;
    Result *old = before->pdata[0];
    g_autofree char *file = g_path_get_basename(base_path);
    if (!g_str_has_prefix(file, old->benchmark))
        return;
    text_set(&old->benchmark, ((Result *)after->pdata[0])->benchmark);
}

static cJSON *compare_files(const ImportOptions *inputs, char **sides, char *const *accept, GError **error)
{
    g_autoptr(GPtrArray) base = read_side(inputs, sides[0], error);
    g_autoptr(GPtrArray) head = base ? read_side(inputs, sides[1], error) : NULL;
    if (!head)
        return NULL;
    pair_lone_results(base, head, sides[0]);
    JsonWriter out = {0};
    compare_runs(&out, base, head, accept);
    return report_from_writer(&out, error);
}

/* The server has no repository, so what only git can read, such as HEAD~2 or a tag, is resolved here. */
static void add_side(GString *path, const char *name, const char *side)
{
    bool is_revision = g_str_equal(side, "HEAD") || (side[0] != '~' && strpbrk(side, "~^"));
    g_autofree char *revision = g_strconcat(is_revision ? "" : "refs/tags/", side, NULL);
    g_autofree char *hash = checkout_resolve(&(Checkout){0}, revision);
    g_autofree char *commit = hash ? g_strconcat("commit:", hash, NULL) : NULL;
    query_add(path, name, commit ? commit : side);
}

static cJSON *compare_on_server(Destination *destination, char **sides, const char *testbed, char *const *accept,
                                GError **error)
{
    Client *client = destination_client(destination, error);
    if (!client)
        return NULL;
    g_autoptr(GString) path = g_string_new("compare");
    add_side(path, "base", sides[0]);
    add_side(path, "head", sides[1]);
    query_add(path, "testbed", testbed);
    for (; accept && *accept; accept++)
        query_add(path, "accept", *accept);
    return client_call(client, "GET", path->str, NULL, error);
}

static Status compare_main(GOptionContext *options, GStrv *argv, GError **error)
{
    ImportOptions inputs = {0};
    g_auto(Destination) destination = {0};
    Reporting reporting = {0};
    GStrv accept = NULL;
    const char *testbed = NULL;
    const GOptionEntry entries[] = {
        TEXT_LIST_FLAG("accept", &accept, "Let this benchmark regress (a name or glob; repeatable)", "NAME"),
        TEXT_FLAG("testbed", &testbed, "On a server: compare only this testbed", "NAME"),
        {0},
    };
    command_add_flags(options, entries);
    reporting_add_options(&reporting, options);
    inputs_add_options(&inputs, options);
    destination_add_options(&destination, options);
    if (!command_parse(options, argv, error) || !reporting_prepare(&reporting, error))
        return STATUS_ERROR;
    char **sides = *argv;
    if (g_strv_length(sides) != 2) {
        (void)fail(error, ERROR_INVALID, "give two things to compare, BASE and HEAD (see 'tailmark compare --help')");
        return STATUS_ERROR;
    }

    bool files = !destination_is_set(&destination) || (is_path(sides[0]) && is_path(sides[1]));
    g_autoptr(cJSON) report = files ? compare_files(&inputs, sides, accept, error)
                                    : compare_on_server(&destination, sides, testbed, accept, error);
    if (!report && !files && is_path(sides[0]) != is_path(sides[1]))
        g_prefix_error(error, "there is no file %s, so the server was asked: ", sides[is_path(sides[0])]);
    reporting.project = destination.project;
    return report ? reporting_deliver(&reporting, report, error) : STATUS_ERROR;
}

const Command command_compare = {
    .name = "compare",
    .arguments = "BASE HEAD",
    .summary = "Compare two files, runs, commits or branches",
    .details = "Two files or folders need no server. On a server, a side is a run's id, a commit or a branch;\n"
               "write run:ID, commit:HASH or branch:NAME where that is in doubt. Exits with 1 for a regression.\n\n"
               "Examples:\n  tailmark compare before.json after.json\n  tailmark compare main faster-decoder\n"
               "  tailmark compare --report markdown v1.2 HEAD\n",
    .main = compare_main,
};
