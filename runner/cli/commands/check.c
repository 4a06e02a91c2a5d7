/* tailmark check: the CI gate. Judges files or a workload, repeats the suspects, reports, and may post. */
#include "ci/accepted.h"
#include "ci/publish.h"
#include "cli/commands/check_rerun.h"
#include "cli/explaining.h"
#include "cli/options/options.h"
#include "cli/output/reporting.h"
#include "core/base/limits.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/base/unit.h"
#include "core/model/document.h"
#include "core/model/redact.h"
#include "core/report/compare.h"
#include "process/interrupt.h"

typedef struct {
    ImportOptions inputs;
    Workload workload;
    Rerun rerun;
    Origin origin;
    Destination destination;
    Reporting reporting;
    Explaining explaining;
    GStrv accept;
    char *output;
    gboolean post, no_repeat, strict;

    bool measures;   /* a command or suite, not files */
    char **operands; /* borrowed: the command, or the paths */
    GPtrArray *runs;
    Accepted accepted;
    bool same_job; /* the only repeat was taken here, on the first run's host */
} Check;

static void check_clear(Check *check)
{
    g_clear_pointer(&check->inputs.failures, g_hash_table_unref);
    g_clear_pointer(&check->inputs.selectors, g_hash_table_unref);
    origin_clear(&check->origin);
    accepted_clear(&check->accepted);
    destination_clear(&check->destination);
    g_clear_pointer(&check->runs, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, check_clear)

static bool names_workload(char *const *argv)
{
    for (; *argv; argv++)
        if (g_str_equal(*argv, "--") || g_str_equal(*argv, "--suite") || g_str_has_prefix(*argv, "--suite="))
            return true;
    return false;
}

static void add_file_options(Check *check, GOptionContext *options)
{
    Workload *flags = &check->workload;
    const GOptionEntry entries[] = {
        TEXT_FLAG("rerun", &check->rerun.command,
                  "Repeat suspects with this shell command, which gets their names as arguments", "COMMAND"),
        RAW_FLAG("rerun-output", &check->rerun.output,
                 "Where that command writes its results (default: its standard output)", "PATH"),
        TEXT_FLAG("timeout", &flags->timeout, "The limit for that command (default 1h)", "TIME"),
        TEXT_FLAG("frames", &flags->frames, "Frames a call, in place of the files' own", "N"),
        {0},
    };
    command_add_flags(options, entries);
    workload_add_budget_options(flags, options);
    inputs_add_options(&check->inputs, options);
}

static void add_options(Check *check, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        SWITCH_FLAG("post", &check->post, "Store the results once they are judged"),
        TEXT_LIST_FLAG("accept", &check->accept, "Let this benchmark regress (a name or glob; repeatable)", "NAME"),
        SWITCH_FLAG("strict", &check->strict,
                    "Also fail for what was not judged or was removed, and an unproven budget"),
        SWITCH_FLAG("no-repeat", &check->no_repeat, "Do not repeat suspects"),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &check->output, "Save the judged runs, for 'tailmark post'", "FILE"},
        {0},
    };
    command_add_flags(options, entries);
    reporting_add_options(&check->reporting, options);
    destination_add_options(&check->destination, options);
    origin_add_options(&check->origin, options);
    explaining_add_options(&check->explaining, options, EXPLAIN_SLOWER | (check->measures ? EXPLAIN_ON_REQUEST : 0));
    if (check->measures)
        workload_add_options(&check->workload, options);
    else
        add_file_options(check, options);
}

static bool prepare(Check *check, GError **error)
{
    if (check->rerun.output && !check->rerun.command)
        return fail(error, ERROR_INVALID, "--rerun-output needs --rerun");
    if (!explaining_prepare(&check->explaining, error) ||
        !parse_duration("--timeout", check->workload.timeout, &check->rerun.timeout, error))
        return false;
    bool needs_server = check->post || destination_is_set(&check->destination);
    if (!reporting_prepare(&check->reporting, error) || !origin_prepare(&check->origin, error) ||
        (needs_server && !destination_client(&check->destination, error)))
        return false;
    accepted_start(&check->accepted, &check->origin, check->destination.client, check->accept);
    return true;
}

/* Flags replace a result's budgets of their own kind: on failures, or the others. */
static void replace_budgets(Result *result, Budgets given)
{
    if (!given.count)
        return;
    Budgets all = budgets_copy(given);
    for (size_t i = 0; i < result->budgets.count; i++)
        if (result->budgets.items[i].of_failures != given.items[0].of_failures)
            budgets_add(&all, result->budgets.items[i]);
    g_free(result->budgets.items);
    result->budgets = all;
}

/* The names of the benchmarks that have a `time`. It borrows them. */
static GHashTable *timed_benchmarks(const Run *run)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < run->results->len; i++) {
        const Result *result = run->results->pdata[i];
        if (g_str_equal(result->metric, "time"))
            g_hash_table_add(names, result->benchmark);
    }
    return names;
}

/* Beside a benchmark's time, a summary or a mean of other times may be anything: a maximum, a spread, or a sum. */
static bool is_side_figure(const Result *result, GHashTable *timed)
{
    return is_time(result->unit) && !g_str_equal(result->metric, "time") && !kind_is_of_calls(result->kind) &&
           g_hash_table_contains(timed, result->benchmark);
}

/* The budget and frames that flags give to results which were measured elsewhere. */
static bool apply_budget_flags(const Workload *flags, Run *run, GError **error)
{
    g_auto(BudgetsByMetric) budgets = {0};
    int frames = 0;
    bool counts_failures = false;
    g_autoptr(GHashTable) timed = timed_benchmarks(run);
    if (!workload_read_budgets(flags, &budgets, error) ||
        !parse_count("--frames", flags->frames, 1, LIMIT_COUNT, &frames, error))
        return false;
    for (guint i = 0; i < run->results->len; i++) {
        Result *result = run->results->pdata[i];
        if (frames)
            result->frames = frames;
        if (unit_find(result->unit) && !is_side_figure(result, timed))
            replace_budgets(result, is_time(result->unit) ? budgets.time : budgets.size);
        if (result->failures.total)
            replace_budgets(result, budgets.failures);
        counts_failures |= result->failures.total > 0;
    }
    return counts_failures || !budgets.failures.count ||
           fail(error, ERROR_INVALID, "--budget: these results do not say how many calls failed");
}

static bool label_runs_from(Check *check, guint first, GError **error)
{
    bool kept = check->destination.client || check->output; /* a budget alone needs no ancestry */
    for (guint i = first; i < check->runs->len; i++) {
        Run *run = check->runs->pdata[i];
        if (!check->measures && !apply_budget_flags(&check->workload, run, error))
            return false;
        if (!kept)
            run_redact(run);
        else if (!origin_apply(&check->origin, run, error))
            return false;
    }
    return true;
}

static bool measure(Check *check, char *const *only, GError **error)
{
    Run *run = workload_measure(&check->workload, check->operands, only, error);
    if (run)
        g_ptr_array_add(check->runs, run);
    return run != NULL;
}

static bool gather(Check *check, GError **error)
{
    check->inputs.failures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)result_free);
    check->inputs.selectors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    check->runs = check->measures ? run_list_new() : inputs_read(&check->inputs, check->operands, error);
    return check->runs && (!check->measures || measure(check, NULL, error)) && label_runs_from(check, 0, error);
}

static bool has_budget(const GPtrArray *runs)
{
    for (guint i = 0; i < runs->len; i++) {
        const GPtrArray *results = ((const Run *)runs->pdata[i])->results;
        for (guint j = 0; j < results->len; j++)
            if (((const Result *)results->pdata[j])->budgets.count)
                return true;
    }
    return false;
}

/* What other tools gave as failed, as a run that borrows its results. It is judged but never stored, since a file
 * seldom says which series a failed benchmark would have had. */
static Run *failures_as_run(GHashTable *failures, const Run *like)
{
    Run *run = run_new();
    run->testbed = g_strdup(like->testbed);
    run->machine = json_copy(like->machine);
    g_ptr_array_set_free_func(run->results, NULL);
    GHashTableIter iterator;
    void *result;
    for (g_hash_table_iter_init(&iterator, failures); g_hash_table_iter_next(&iterator, NULL, &result);)
        g_ptr_array_add(run->results, result);
    run_redact(run);
    return run;
}

static cJSON *judge_without_history(const Check *check, GPtrArray *runs, char *const *accepted, GError **error)
{
    JsonWriter out = {0};
    judge_budgets(&out, runs, accepted, check->strict);
    return report_from_writer(&out, error);
}

static cJSON *judge_on_server(const Check *check, const GPtrArray *runs, char *const *accepted, GError **error)
{
    g_autoptr(GString) path = g_string_new("check");
    for (; *accepted; accepted++)
        query_add(path, "accept", *accepted);
    if (check->same_job)
        query_add(path, "same_job", "true");
    if (check->strict)
        query_add(path, "strict", "true");
    if (check->post)
        query_add(path, "may_be_new", "true");

    JsonWriter out = {0};
    json_begin_array(&out, NULL);
    for (guint i = 0; i < runs->len; i++)
        run_encode(&out, NULL, runs->pdata[i]);
    json_end_array(&out);
    g_autofree char *body = json_finish(&out);
    cJSON *report = client_call(check->destination.client, "POST", path->str, body, error);
    if (report && !json_get_string(report, "verdict")) {
        g_clear_pointer(&report, cJSON_Delete);
        (void)fail(error, ERROR_INTERNAL, "the reply holds no verdict: is the server's address right?");
    } else if (report && check->strict && !cJSON_IsTrue(json_get(report, "strict"))) {
        g_clear_pointer(&report, cJSON_Delete);
        (void)fail(error, ERROR_INVALID, "--strict: the server does not know it; upgrade the server");
    }
    return report;
}

static cJSON *judge_once(const Check *check, GError **error)
{
    char *const *accepted = (GStrv)check->accepted.names->pdata;
    g_autoptr(Run) failures = failures_as_run(check->inputs.failures, check->runs->pdata[0]);
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_extend(runs, check->runs, NULL, NULL);
    if (failures->results->len)
        g_ptr_array_add(runs, failures);
    if (!check->destination.client) {
        if (has_budget(runs))
            return judge_without_history(check, runs, accepted, error);
        (void)fail(error, ERROR_INVALID,
                   "there is nothing to judge by: give --server or TAILMARK_SERVER for a history, or a --budget");
        return NULL;
    }
    g_autoptr(GError) problem = NULL;
    cJSON *report = judge_on_server(check, runs, accepted, &problem);
    if (check->post && g_error_matches(problem, TAILMARK_ERROR, ERROR_NOT_FOUND))
        return judge_without_history(check, runs, accepted, error); /* the post will say why it cannot be */
    if (problem)
        g_propagate_error(error, g_steal_pointer(&problem));
    return report;
}

/* Only a report tells the baseline, and so which commits may accept what it finds. */
static cJSON *judge(Check *check, GError **error)
{
    cJSON *report = judge_once(check, error);
    bool finds_fault = cJSON_IsTrue(json_get(report, "failed")) || cJSON_GetArraySize(json_get(report, "repeat"));
    if (finds_fault &&
        accepted_search(&check->accepted, &check->origin, check->destination.client, check->runs->pdata[0],
                        json_get_string(json_get(report, "baseline"), "commit"))) {
        cJSON_Delete(report);
        report = judge_once(check, error);
    }
    for (guint i = 0; json_get(report, "notes") && i < check->accepted.notes->len; i++)
        cJSON_AddItemToArray(json_get(report, "notes"), cJSON_CreateString(check->accepted.notes->pdata[i]));
    return report;
}

/* Of the names that the report asks for, those that were measured here: a reply puts nothing on a command line. */
static GStrv suspects_of(const Check *check, const cJSON *report)
{
    g_autoptr(GHashTable) measured = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < check->runs->len; i++) {
        const GPtrArray *results = ((const Run *)check->runs->pdata[i])->results;
        for (guint j = 0; j < results->len; j++)
            g_hash_table_add(measured, ((Result *)results->pdata[j])->benchmark);
    }
    g_autoptr(GStrvBuilder) suspects = g_strv_builder_new();
    const cJSON *name;
    cJSON_ArrayForEach (name, json_get(report, "repeat"))
        if (cJSON_IsString(name) && g_hash_table_contains(measured, name->valuestring))
            g_strv_builder_add(suspects, name->valuestring);
    return g_strv_builder_end(suspects);
}

/* Measures the suspects once more, and replaces the report. After a failure the first report stands. */
static bool repeat_suspects(Check *check, cJSON **report, GError **error)
{
    g_auto(GStrv) suspects = suspects_of(check, *report);
    if (!suspects[0] || check->no_repeat || !(check->measures || check->rerun.command))
        return true;
    note("repeating the suspects (%u)", g_strv_length(suspects));
    guint first = check->runs->len;
    bool repeated = check->measures ? measure(check, suspects, error)
                                    : rerun_suspects(&check->rerun, suspects, &check->inputs, check->operands[0],
                                                     check->runs, error);
    for (guint i = first; i < check->runs->len; i++)
        text_set(&((Run *)check->runs->pdata[i])->suite_selection, SELECTION_SUSPECTS);
    check->same_job = first == 1; /* several runs may have come from several jobs */
    cJSON *second = repeated && label_runs_from(check, first, error) ? judge(check, error) : NULL;
    if (!second) {
        g_prefix_error(error, "repeating the suspects: ");
        return false;
    }
    cJSON_Delete(*report);
    *report = second;
    return true;
}

/* Prints a failure that must not keep the report from being delivered. */
static bool went_well(bool succeeded, GError **problem)
{
    if (*problem)
        note("%s", (*problem)->message);
    g_clear_error(problem);
    return succeeded;
}

/* For a check that ends with no report. */
static Status give_up(const Check *check, GError **error)
{
    if (error && *error && interrupt_check(NULL))
        reporting_fail(&check->reporting, *error);
    return STATUS_ERROR;
}

static Status check_main(GOptionContext *options, GStrv *argv, GError **error)
{
    g_auto(Check) check = {.measures = names_workload(*argv)};
    add_options(&check, options);
    if (!command_parse(options, argv, error))
        return STATUS_ERROR;
    check.operands = *argv;
    if (!prepare(&check, error) || !gather(&check, error))
        return give_up(&check, error);

    g_autoptr(GError) problem = NULL;
    g_autoptr(cJSON) report = judge(&check, error);
    bool whole = report && went_well(repeat_suspects(&check, &report, &problem), &problem);
    if (report && check.measures)
        explain_report(&check.explaining, &(Program){check.workload, check.operands}, check.runs->pdata[0], report,
                       check.destination.client);
    if (check.output)
        whole &= went_well(runs_save(check.runs, check.output, &problem), &problem);
    if (!report || !interrupt_check(error)) {
        if (check.post)
            publish_later(&check.destination, check.runs, error);
        return give_up(&check, error);
    }
    if (check.post)
        whole &= went_well(publish_runs(&check.destination, check.runs, &problem), &problem);
    if (check.destination.link)
        json_set_string(&report, "link", check.destination.link);

    check.reporting.pull_request =
        check.origin.pull_request ? check.origin.pull_request : check.origin.ci->pull_request;
    check.reporting.project = check.destination.project;
    check.reporting.testbed = origin_testbed(&check.origin);
    Status status = reporting_deliver(&check.reporting, report, error);
    return status == STATUS_OK && !whole ? STATUS_ERROR : status;
}

const Command command_check = {
    .name = "check",
    .arguments = "PATH... | --suite FILE | -- CMD [ARG...]",
    .summary = "Judge results against their history and budgets: the CI gate",
    .details = "Several files are repeats of one commit. Exits with 1 for a regression or a missed budget;\n"
               "an improvement, an inconclusive result and a missing baseline fail nothing,\n"
               "though --strict fails the last.\n"
               "A command or suite takes the measuring options of run and suite: 'tailmark check --help --'.\n\n"
               "Examples:\n  tailmark check --post --comment --suite benchmarks.ini\n"
               "  tailmark check results.json --rerun './bench --only'\n"
               "  tailmark check --fps 30 -- ./render frame.dat\n",
    .main = check_main,
};
