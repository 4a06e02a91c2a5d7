/* Refuses to measure a workload that something would distort. */
#include "measure/host/refusal.h"
#include "lib/instrumentation.h"
#include <string.h>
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

/* Those that watch a process from outside leave no trace in it, so they are known by their names. */
static const struct {
    const char *name, *action; /* the program or Python module, and a word that must follow, or NULL */
    const char *cause;
} profilers[] = {
#define PROFILER(name, action)                                                                                         \
    {                                                                                                                  \
        name, action, "a profiler (" name ")"                                                                          \
    }
    PROFILER("perf", "record"),     PROFILER("perf", "trace"),      PROFILER("samply", "record"),
    PROFILER("py-spy", "record"),   PROFILER("py-spy", "top"),      PROFILER("uftrace", NULL),
    PROFILER("gprofng", "collect"), PROFILER("heaptrack", NULL),    PROFILER("operf", NULL),
    PROFILER("flamegraph", "--"),   PROFILER("vtune", "-collect"),  PROFILER("nsys", "profile"),
    PROFILER("austin", NULL),       PROFILER("pyinstrument", NULL), PROFILER("scalene", NULL),
    PROFILER("memray", "run"),      PROFILER("kernprof", NULL),
};

/* Programs that only start another, which is named somewhere among their arguments. */
static const char *const wrappers[] = {"env",     "nice", "ionice", "chrt", "taskset", "numactl", "timeout", "stdbuf",
                                       "setarch", "exec", "sh",     "bash", "dash",    "sudo",    NULL};

static const char *cause_in_profiler(char *const *words)
{
    g_autofree char *name = g_strdup(basename(*words));
    if (g_str_has_prefix(name, "perf_") && g_ascii_isdigit(name[strlen("perf_")])) /* one for each kernel */
        name[strlen("perf")] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(profilers); i++)
        if (g_str_equal(name, profilers[i].name) &&
            (!profilers[i].action || g_strv_contains((const char *const *)words, profilers[i].action)))
            return profilers[i].cause;
    bool is_interpreter = g_str_has_prefix(name, "python") || g_str_equal(name, "sh") || g_str_equal(name, "bash");
    return is_interpreter && words[1] && words[2] ? cause_in_profiler(words + 1 + g_str_equal(words[1], "-m")) : NULL;
}

/* A launcher's script may have started the profiler, or the profiler the runner. */
static const char *cause_in_ancestors(int pid)
{
    const char *cause = NULL;
    while (!cause && (pid = (int)process_status(pid, "PPid:")) > 0) {
        g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid), *line = NULL;
        gsize size = 0;
        g_file_get_contents(path, &line, &size, NULL);
        g_autoptr(GPtrArray) words = g_ptr_array_new();
        for (gsize at = 0; at < size; at += strlen(line + at) + 1)
            g_ptr_array_add(words, line + at);
        g_ptr_array_add(words, NULL);
        cause = size ? cause_in_profiler((char **)words->pdata) : NULL;
    }
    return cause;
}

const char *refusal_cause_in_worker(const cJSON *reply)
{
    const char *cause = json_get_string(reply, "instrumented");
    double pid = json_get_number(reply, "pid");
    if (!cause && pid > 0)
        cause = instrumentation_of_process((int)pid);
    if (!cause && pid > 0)
        cause = cause_in_ancestors((int)pid);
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
    if (cause_in_profiler(words))
        return cause_in_profiler(words);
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
