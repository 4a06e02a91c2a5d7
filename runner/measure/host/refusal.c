/* Refuses to measure a workload that something would distort. */
#include "measure/host/refusal.h"
#include "lib/instrumentation.h"
#include <unistd.h>

static const struct {
    const char *program, *cause;
} tools[] =
    {
        {"valgrind", "valgrind"},    {"gdb", "a debugger (gdb)"},     {"lldb", "a debugger (lldb)"},
        {"rr", "a debugger (rr)"},   {"strace", "a tracer (strace)"}, {"ltrace", "a tracer (ltrace)"},
        {"kcov", "coverage (kcov)"}, {"coverage", "Python coverage"}, {"python3-coverage", "Python coverage"},
},
  python_modules[] = {
      {"coverage", "Python coverage"}, {"cProfile", "Python profiling"}, {"profile", "Python profiling"},
      {"trace", "Python tracing"},     {"pdb", "a debugger (pdb)"},
};

/* Programs that only start another, which is named somewhere among their arguments. */
static const char *const wrappers[] = {"env",    "nice",    "ionice", "chrt", "taskset", "numactl", "timeout",
                                       "stdbuf", "setarch", "exec",   "sh",   "bash",    "dash",    NULL};

const char *refusal_cause_in_worker(const cJSON *reply)
{
    const char *cause = json_get_string(reply, "instrumented");
    double pid = json_get_number(reply, "pid");
    if (!cause && pid > 0)
        cause = instrumentation_of_process((int)pid);
    return cause ? cause : instrumentation_tracing(getpid());
}

static const char *cause_in_python(char *const *arguments)
{
    while (*arguments && **arguments == '-' && !g_str_equal(*arguments, "-m"))
        arguments++;
    for (size_t i = 0; g_strcmp0(*arguments, "-m") == 0 && i < G_N_ELEMENTS(python_modules); i++)
        if (g_strcmp0(arguments[1], python_modules[i].program) == 0)
            return python_modules[i].cause;
    return NULL;
}

static const char *cause_in_preloads(const char *list)
{
    g_auto(GStrv) paths = g_strsplit_set(list ? list : "", ": ", -1);
    const char *cause = NULL;
    for (char **path = paths; *path && !cause; path++)
        cause = instrumentation_of_file(*path);
    return cause;
}

static const char *cause_in_words(char *const *words)
{
    for (bool wrapped = false; *words; words++) {
        const char *name = basename(*words);
        if (g_strv_contains(wrappers, name))
            wrapped = true;
        else if (!wrapped || (*name && !strchr(*words, '=') && *name != '-' && !g_ascii_isdigit(*name)))
            break;
    }
    if (!*words)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        if (g_str_equal(basename(*words), tools[i].program))
            return tools[i].cause;
    if (g_str_has_prefix(basename(*words), "python"))
        return cause_in_python(words + 1);
    return strchr(*words, '/') ? instrumentation_of_file(*words) : NULL;
}

const char *refusal_cause_in_command(char *const *argv)
{
    g_autofree char *line = g_strjoinv(" ", (char **)argv); /* so that the words of sh -c '...' count too */
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    const char *cause = cause_in_words(words);
    return cause ? cause : cause_in_preloads(g_getenv("LD_PRELOAD"));
}

bool refusal_applies(const Plan *plan)
{
    return !plan->validate_only && !plan->allow_instrumented;
}

bool refusal_check(const Plan *plan, const char *cause, GError **error)
{
    if (!cause || !refusal_applies(plan))
        return true;
    return fail(error, ERROR_FORBIDDEN,
                "refusing to measure under %s, which would distort the result. --allow-instrumented measures anyway, "
                "and keeps the result out of baselines",
                cause);
}
