/* Measures a workload, shows the results, saves and posts them. */
#include "cli/measured.h"
#include "cli/output/results_view.h"
#include "core/model/document.h"
#include "core/model/failures.h"
#include "core/report/report.h"
#include "process/files.h"
#include "process/interrupt.h"
#include <errno.h>
#include <unistd.h>

void measured_clear(Measured *measured)
{
    origin_clear(&measured->origin);
    destination_clear(&measured->destination);
}

void measured_add_options(Measured *measured, GOptionContext *options, WorkloadKinds kinds)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &measured->output, "Save the run document; - is standard output",
         "FILE"},
        {0},
    };
    workload_add_options_for(&measured->workload, options, kinds);
    explaining_add_options(&measured->explaining, options, EXPLAIN_ON_REQUEST);
    command_add_flags(options, entries);
    origin_add_options(&measured->origin, options);
    destination_add_options(&measured->destination, options);
}

static bool is_standard_output(const char *path)
{
    return g_strcmp0(path, "-") == 0 || g_strcmp0(path, "/dev/stdout") == 0;
}

static bool check_writable(const char *path, GError **error)
{
    if (!path || is_standard_output(path))
        return true;
    if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_INVALID, "--output: '%s' is not a file's name", path);
    g_autofree char *folder = g_path_get_dirname(path);
    return access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) == 0 ||
           fail(error, ERROR_INVALID, "--output: cannot write %s: %s", path, g_strerror(errno));
}

/* Whatever can be found wrong beforehand is, so that it costs no measurement. */
static bool prepare(Measured *measured, GError **error)
{
    bool posts = destination_is_set(&measured->destination);
    return explaining_prepare(&measured->explaining, error) && check_writable(measured->output, error) &&
           origin_prepare(&measured->origin, error) && (!posts || destination_client(&measured->destination, error));
}

static bool save(Run *run, const char *path, GError **error)
{
    g_auto(JsonWriter) out = {0};
    run_encode(&out, NULL, run);
    g_autofree char *text = json_finish(&out);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    if (!is_standard_output(path))
        return output_write(path, "w", line, error);
    fputs(line, stdout); /* main reports a failure */
    return true;
}

static bool deliver(Measured *measured, Run *run, GError **error)
{
    bool posts = destination_is_set(&measured->destination);
    if (!posts && !measured->output)
        return true;
    if (!origin_apply(&measured->origin, run, error))
        return false;
    run_seal(run);
    g_autoptr(GError) unsaved = NULL;
    if (measured->output && !save(run, measured->output, &unsaved))
        note("%s", unsaved->message);
    fflush(stdout);
    return (!posts || publish_run(&measured->destination, run, error)) && !unsaved;
}

static Status status_of(Run *run)
{
    run_add_failure_shares(run);
    Status status = STATUS_OK;
    for (guint i = 0; i < run->results->len; i++) {
        const Result *result = run->results->pdata[i];
        if (result->error)
            return STATUS_ERROR;
        BudgetCheck check = budgets_judge(result->budgets, &result, 1);
        if (budget_check_is(&check, BUDGET_MISSED))
            status = STATUS_REGRESSED;
    }
    return status;
}

Status measured_carry_out(Measured *measured, char **argv, GError **error)
{
    g_autoptr(Run) run = prepare(measured, error) ? workload_measure(&measured->workload, argv, NULL, error) : NULL;
    if (!run)
        return STATUS_ERROR;
    FILE *shown = is_standard_output(measured->output) ? stderr : stdout;
    results_show(shown, run);
    results_note_failures(run);
    explain_run(&measured->explaining, &(Program){measured->workload, argv}, run, shown);
    return deliver(measured, run, error) && interrupt_check(error) ? status_of(run) : STATUS_ERROR;
}
