/* tailmark ab: compares two commands, two builds of a suite, or the working tree and a commit, in pairs. */
#include "cli/commands/ab_base.h"
#include "cli/options/options.h"
#include "cli/output/paired_view.h"
#include "cli/output/reporting.h"
#include "cli/output/results_view.h"
#include "core/model/redact.h"
#include "measure/suite/case.h"

typedef struct {
    Recipe recipe;
    Reporting reporting;
    gboolean of_suites;
    char *base, *base_python;
    GStrv accept;
} Ab;

static void ab_clear(Ab *ab)
{
    recipe_clear(&ab->recipe);
    reporting_clear(&ab->reporting);
    g_free(ab->base);
    g_free(ab->base_python);
    g_strfreev(ab->accept);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ab, ab_clear)

static bool measure_two(const Ab *ab, char **arguments, PairedRuns *runs, GError **error)
{
    if (recipe_needs_checkouts(&ab->recipe) || ab->accept)
        return fail(error, ERROR_INVALID, "--build, --suite, --harness, --accept and their like need --base REVISION");
    if (g_strv_length(arguments) != 2 || (ab->recipe.command && ab->recipe.command != arguments))
        return fail(error, ERROR_INVALID, "give two commands, each in quotes, --suites and two files, or --base");
    Workload base = ab->recipe.workload, head = ab->recipe.workload;
    if (ab->base_python)
        base.python = ab->base_python;
    if (ab->of_suites) {
        base.suite = arguments[0];
        head.suite = arguments[1];
        return workload_measure_paired(&base, NULL, &head, NULL, NULL, runs, error);
    }
    g_auto(GStrv) base_argv = NULL;
    g_auto(GStrv) head_argv = NULL;
    return command_split(arguments[0], &base_argv, error) && command_split(arguments[1], &head_argv, error) &&
           workload_measure_paired(&base, base_argv, &head, head_argv, NULL, runs, error);
}

/* Standard output has a view of its own, unless --report asks for the gate's. */
static Status compare_two(Ab *ab, char **arguments, GError **error)
{
    g_auto(PairedRuns) runs = {0};
    if (!measure_two(ab, *arguments || !ab->recipe.command ? arguments : ab->recipe.command, &runs, error))
        return STATUS_ERROR;
    run_redact(runs.base);
    run_redact(runs.head);
    ab->reporting.printed = !ab->reporting.format_name;
    if (ab->reporting.printed)
        (ab->reporting.json ? paired_show_json : paired_show)(stdout, &runs);
    bool has_failures = results_note_failures(runs.head);
    g_autoptr(Report) report = paired_report(&runs);
    g_auto(JsonWriter) out = {0};
    report_write(&out, report);
    g_autoptr(cJSON) tree = report_from_writer(&out, error);
    Status status = tree ? reporting_deliver(&ab->reporting, tree, error) : STATUS_ERROR;
    return has_failures ? STATUS_ERROR : status;
}

static Status compare_with_base(Ab *ab, char **arguments, GError **error)
{
    if (*arguments || ab->of_suites || ab->base_python) {
        (void)fail(error, ERROR_INVALID,
                   "--base measures one thing twice: -- COMMAND, --suite FILE or --harness SCRIPT");
        return STATUS_ERROR;
    }
    g_autoptr(cJSON) report = compare_against_base(&ab->recipe, ab->base, ab->accept, error);
    return report ? reporting_deliver(&ab->reporting, report, error) : STATUS_ERROR;
}

static Status ab_main(GOptionContext *options, GStrv *argv, GError **error)
{
    g_auto(Ab) ab = {0};
    const GOptionEntry entries[] = {
        {"suites", 0, 0, G_OPTION_ARG_NONE, &ab.of_suites, "A and B are two builds of a suite", NULL},
        {"base-python", 0, 0, G_OPTION_ARG_FILENAME, &ab.base_python, "Another interpreter for suite A", "CMD"},
        {"base", 0, 0, G_OPTION_ARG_STRING, &ab.base, "Compare the working tree with this commit", "REVISION"},
        {"accept", 0, 0, G_OPTION_ARG_STRING_ARRAY, &ab.accept,
         "With --base, let this benchmark regress (a name or glob; repeatable)", "NAME"},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
    recipe_add_options(&ab.recipe, options);
    reporting_add_options(&ab.reporting, options);
    if (!recipe_parse(&ab.recipe, options, argv, error) || !reporting_prepare(&ab.reporting, error))
        return STATUS_ERROR;
    return (ab.base ? compare_with_base : compare_two)(&ab, *argv, error);
}

const Command command_ab = {
    .name = "ab",
    .arguments = "'CMD A' 'CMD B' | --base REVISION [-- COMMAND...]",
    .summary = "Compare two commands, or the working tree and a commit, in pairs",
    .details = "The calls of A and B alternate in random order, so a busy machine slows both alike. --repeats counts\n"
               "pairs. The verdict is of B against A: slower (exit status 1), faster, same or inconclusive.\n"
               "With --base, A is that commit and B the working tree, each built in a temporary checkout.\n\n"
               "Examples:\n"
               "  tailmark ab 'old/gzip -kf data.bin' 'new/gzip -kf data.bin'\n"
               "  tailmark ab --suites old/bench new/bench --tags 'not slow'\n"
               "  tailmark ab --base main --build make -- ./decode sample.bin\n"
               "  tailmark ab --base origin/main --harness 'go test -run=^$ -bench=.' --report markdown\n",
    .main = ab_main,
};
