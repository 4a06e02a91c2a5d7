/* The flags that say what to build and measure, and how. */
#include "cli/options/options.h"

// clang-format off
static void add_command_options(Workload *w, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"name", 0, 0, G_OPTION_ARG_STRING, &w->name, "The benchmark's name (default: the command line)", "NAME"},
        {"param", 0, 0, G_OPTION_ARG_STRING_ARRAY, &w->params, "A parameter of the series; repeatable", "NAME=VALUE"},
        {"workload-version", 0, 0, G_OPTION_ARG_STRING, &w->version, "A new one starts a new series", "VERSION"},
        {"frames", 0, 0, G_OPTION_ARG_STRING, &w->frames, "New frames that one call consumes (default 1)", "N"},
        {"setup", 0, 0, G_OPTION_ARG_STRING, &w->setup, "Run by the shell before every call, untimed", "SCRIPT"},
        {"validator", 0, 0, G_OPTION_ARG_STRING, &w->validator,
         "Run by the shell at the end, reading the last call's output", "SCRIPT"},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
}

static void add_suite_options(Workload *w, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"case", 0, 0, G_OPTION_ARG_STRING_ARRAY, &w->cases, "Only the cases of this ID or glob; repeatable", "NAME"},
        {"tags", 0, 0, G_OPTION_ARG_STRING, &w->tags, "Only the cases that match, as in 'not slow'", "EXPRESSION"},
        {"set", 0, 0, G_OPTION_ARG_STRING, &w->set, "Only the cases of a set that the suite names", "NAME"},
        {"python", 0, 0, G_OPTION_ARG_FILENAME, &w->python, "The interpreter of a .py suite (default python3)", "CMD"},
        {"launcher", 0, 0, G_OPTION_ARG_FILENAME, &w->launcher, "Start each case under this command", "CMD"},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
}

void workload_add_budget_options(Workload *w, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"budget", 0, 0, G_OPTION_ARG_STRING_ARRAY, &w->budgets,
         "A limit for one call: 33ms (at p99), p95:20ms, 30fps, 100MiB; repeatable", "LIMIT"},
        {"fps", 0, 0, G_OPTION_ARG_STRING_ARRAY, &w->rates, "A frame rate to hold, as a budget", "RATE"},
        {"may-miss", 0, 0, G_OPTION_ARG_STRING, &w->may_miss,
         "The share of calls that may miss the budget (default 1%)", "PERCENT"},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
}

static void add_plan_options(Workload *w, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"warmup", 0, 0, G_OPTION_ARG_STRING, &w->warmup, "Calls to discard; auto: until steady (default 20)", "N"},
        {"repeats", 0, 0, G_OPTION_ARG_STRING, &w->repeats, "Calls to time; auto: until precise (default 200)", "N"},
        {"precision", 0, 0, G_OPTION_ARG_STRING, &w->precision,
         "The width of p99's interval that auto aims for (default 10%)", "PERCENT"},
        {"max-time", 0, 0, G_OPTION_ARG_STRING, &w->max_time, "Ends automatic sampling (default 10s)", "TIME"},
        {"processes", 0, 0, G_OPTION_ARG_STRING, &w->processes, "Spread the samples over fresh processes", "N"},
        {"memory", 0, 0, G_OPTION_ARG_NONE, &w->memory, "Measure peak memory in place of time", NULL},
        {"threads", 0, 0, G_OPTION_ARG_STRING, &w->threads, "Set OMP_NUM_THREADS and its like (a suite: 1)", "N"},
        {"pin", 0, 0, G_OPTION_ARG_STRING_ARRAY, &w->cpus, "Run only on these CPUs, as in 0,2-3; repeatable", "CPUS"},
        {"timeout", 0, 0, G_OPTION_ARG_STRING, &w->timeout, "The limit for one call or step (default 10min)", "TIME"},
        {"allow-instrumented", 0, 0, G_OPTION_ARG_NONE, &w->allow_instrumented,
         "Measure under a debugger, sanitizer or the like; never a baseline", NULL},
        {"show-output", 0, 0, G_OPTION_ARG_NONE, &w->show_output, "Show what the workload prints", NULL},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
}
// clang-format on

void workload_add_options_for(Workload *workload, GOptionContext *options, WorkloadKinds kinds)
{
    if (kinds & WORKLOAD_COMMAND)
        add_command_options(workload, options);
    if (kinds & WORKLOAD_SUITE)
        add_suite_options(workload, options);
    add_plan_options(workload, options);
    workload_add_budget_options(workload, options);
}

void workload_add_options(Workload *workload, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"suite", 0, 0, G_OPTION_ARG_FILENAME, &workload->suite, "Measure a suite in place of a command", "FILE"},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
    workload_add_options_for(workload, options, WORKLOAD_COMMAND | WORKLOAD_SUITE);
}

void recipe_add_options(Recipe *recipe, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"build", 0, 0, G_OPTION_ARG_FILENAME, &recipe->build, "Run by the shell in each temporary checkout", "SCRIPT"},
        {"build-timeout", 0, 0, G_OPTION_ARG_STRING, &recipe->build_timeout, "The limit for one build (default 1h)",
         "TIME"},
        {"carry", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &recipe->carried,
         "Put your own copy of this file or folder in each checkout; repeatable", "PATH"},
        {"harness", 0, 0, G_OPTION_ARG_FILENAME, &recipe->harness,
         "Measure with this script, which prints results in a known format", "SCRIPT"},
        {"harness-output", 0, 0, G_OPTION_ARG_FILENAME, &recipe->harness_output,
         "The file or folder that the harness writes, if it does not print", "PATH"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &recipe->inputs.format, "The harness's format, if there is a doubt",
         "FORMAT"},
        {"unit", 0, 0, G_OPTION_ARG_STRING, &recipe->inputs.unit, "The unit of a harness's bare numbers", "UNIT"},
        {"better", 0, 0, G_OPTION_ARG_STRING, &recipe->inputs.better, "Which way is good for a harness's other figures",
         "lower|higher"},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
    workload_add_options(&recipe->workload, options);
}

bool recipe_parse(Recipe *recipe, GOptionContext *options, GStrv *argv, GError **error)
{
    char **split = *argv;
    while (*split && !g_str_equal(*split, "--"))
        split++;
    if (*split && split[1])
        recipe->command = g_strdupv(split + 1);
    for (; *split; split++)
        g_clear_pointer(split, g_free);
    return command_parse(options, argv, error);
}
