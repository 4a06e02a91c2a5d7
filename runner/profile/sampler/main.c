/* tailmark-sampler: starts a worker, samples its stacks, and ends as it did. It is a program of its own, so that the
 * CLI needs none of its libraries, and the worker's parent, since many systems let nobody else trace it.
 *
 * Arguments: FOLDER WORKER [ARG...], as profile/sampler_files.h describes. */
#include "lib/channel.h"
#include "profile/sampler/sampling.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHORTEST_SLICE_NS 100000

static int refuse(const char *call)
{
    const char *cause = g_strerror(errno);
    fprintf(stderr,
            "this system forbids %s on one's own children (%s). Set the sysctl kernel.yama.ptrace_scope to 1; in a "
            "container, allow it in the seccomp profile or add the capability SYS_PTRACE; and run under no debugger "
            "or tracer. kernel.perf_event_paranoid does not matter\n",
            call, cause);
    return 2;
}

static int probe(void)
{
    static Tracing tracing;
    static Snapshot snapshot;
    pid_t child = tracing_fork(&tracing);
    if (child == 0)
        _exit(pause()); /* it is killed as the sampler ends */
    int status;
    if (child < 0 || !tracing_stop(&tracing, tracing_find(&tracing, child), &status))
        return refuse("ptrace");
    Registers registers;
    if (!registers_read(child, &registers)) {
        fputs("only x86-64 and AArch64 can be profiled\n", stderr);
        return 2;
    }
    snapshot_take(&snapshot, child, &registers);
    return snapshot.size ? 0 : refuse("process_vm_readv");
}

/* Python finds sitecustomize through a link in the folder, so that it leaves no bytecode among our own files. */
static void set_variables(const char *folder)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL), *parts = g_path_get_dirname(self);
    g_autofree char *library = g_build_filename(parts, "python/profiling/python_frames.so", NULL);
    g_autofree char *module = g_build_filename(parts, "python/profiling/sitecustomize.py", NULL);
    g_autofree char *link = g_build_filename(folder, "sitecustomize.py", NULL);
    const char *others = getenv("PYTHONPATH");
    g_autofree char *search = g_strjoin(":", folder, others && *others ? others : NULL, NULL);
    setenv(CHANNEL_PROFILING_VARIABLE, library, true);
    if (symlink(module, link) == 0)
        setenv("PYTHONPATH", search, true);
}

/* So that it wakes on time, even on a busy CPU. Linux before 6.12 ignores the length of a slice. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {sizeof attributes, .nice = getpriority(PRIO_PROCESS, 0), .runtime = SHORTEST_SLICE_NS};
    syscall(SYS_sched_setattr, 0, &attributes, 0);
    prctl(PR_SET_TIMERSLACK, 1);
}

static SamplerControl *map_control(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, SAMPLER_CONTROL_FILE, NULL);
    int file = open(path, O_RDWR | O_CLOEXEC);
    void *control = mmap(NULL, sizeof(SamplerControl), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return control == MAP_FAILED ? NULL : control;
}

int main(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], SAMPLER_PROBE))
        return probe();
    SamplerControl *control = argc > 2 ? map_control(argv[1]) : NULL;
    if (!control) {
        fputs(SAMPLER_PROGRAM " is a part of tailmark " TAILMARK_VERSION ", which starts it itself\n", stderr);
        return 2;
    }
    static Tracing tracing;
    pid_t child = tracing_fork(&tracing);
    if (child < 0)
        return refuse("ptrace");
    if (child == 0) {
        set_variables(argv[1]);
        execvp(argv[2], argv + 2);
        fprintf(stderr, "cannot run '%s': %s\n", argv[2], g_strerror(errno));
        _exit(127);
    }
    close(CHANNEL_SOCKET);
    unsetenv("DEBUGINFOD_URLS"); /* or libdw would ask servers for symbols */
    ask_for_short_slices();
    g_autoptr(GError) error = NULL;
    if (!sampling_carry_out(&tracing, control, argv[1], &error)) {
        fprintf(stderr, "%s\n", error->message);
        return 2;
    }
    if (WIFSIGNALED(tracing.status)) {
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(tracing.status), SIG_DFL);
        raise(WTERMSIG(tracing.status));
    }
    return WEXITSTATUS(tracing.status);
}
