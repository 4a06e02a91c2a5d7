/* tailmark ab: compares two commands, or two builds of a suite, in pairs. */
#include "cli/command.h"
#include "cli/paired_view.h"
#include "cli/results_view.h"
#include "measure/case.h"

typedef struct {
    Workload workload;
    gboolean as_json, of_suites;
    char *base_python;
} Ab;

static void ab_clear(Ab *ab)
{
    workload_clear(&ab->workload);
    g_free(ab->base_python);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ab, ab_clear)

static bool measure_two(const Ab *ab, char **arguments, PairedRuns *runs, GError **error)
{
    if (g_strv_length(arguments) != 2)
        return fail(error, ERROR_INVALID, "give two commands, each in quotes, or --suites and two files");
    Workload base = ab->workload, head = ab->workload;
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

static Status status_of(const PairedRuns *runs)
{
    if (results_note_failures(runs->head))
        return STATUS_ERROR;
    g_autoptr(Report) report = paired_report(runs);
    for (guint i = 0; i < report->rows->len; i++)
        if (((const ReportRow *)report->rows->pdata[i])->verdict == VERDICT_REGRESSED)
            return STATUS_REGRESSED;
    return STATUS_OK;
}

static Status ab_main(GOptionContext *options, GStrv *argv, GError **error)
{
    g_auto(Ab) ab = {0};
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &ab.as_json, "Print the verdict as JSON", NULL},
        {"suites", 0, 0, G_OPTION_ARG_NONE, &ab.of_suites, "A and B are two builds of a suite", NULL},
        {"base-python", 0, 0, G_OPTION_ARG_FILENAME, &ab.base_python, "Another interpreter for suite A", "CMD"},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
    workload_add_options_for(&ab.workload, options, WORKLOAD_COMMAND | WORKLOAD_SUITE);
    g_auto(PairedRuns) runs = {0};
    if (!command_parse(options, argv, error) || !measure_two(&ab, *argv, &runs, error))
        return STATUS_ERROR;
    (ab.as_json ? paired_show_json : paired_show)(stdout, &runs);
    return status_of(&runs);
}

const Command command_ab = {
    .name = "ab",
    .arguments = "'CMD A' 'CMD B'",
    .summary = "Compare two commands, or two builds of a suite, in pairs",
    .details = "The calls of A and B alternate in random order, so a busy machine slows both alike. --repeats counts\n"
               "pairs. The verdict is of B against A: slower (exit status 1), faster, same or inconclusive.\n\n"
               "Examples:\n"
               "  tailmark ab 'old/gzip -kf data.bin' 'new/gzip -kf data.bin'\n"
               "  tailmark ab --suites old/bench new/bench --tags 'not slow'\n",
    .main = ab_main,
};
