/* tailmark-spawn: the worker that runs a command. It is small and static, since a child's peak RSS starts from its
 * parent's. Its standard streams, folder, environment and process group are already those that the command is to have.
 *
 * Arguments: PREPARE SETUP VALIDATE CLEANUP INPUT STATUSES COMMAND [ARG...]. The first four are for the shell, and
 * INPUT is the command's standard input; each may be empty. STATUSES are those that mean success, as in "0,1". */
#include "lib/channel.h"
#include "lib/watch.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PREPARE = 1, SETUP, VALIDATE, CLEANUP, INPUT, STATUSES, COMMAND };
#define UNCHANGED (-1)

static char **arguments;
static ChannelPage *page;
static char program[PATH_MAX];
static char failure[PATH_MAX + 128];
static int output = UNCHANGED; /* keeps the last call's standard output, where there is a validator to read it */
static bool left_running;      /* some call's processes outlived it */
static bool adopted;           /* some did, if only for a moment */

static volatile pid_t timed_group; /* of the call in hand, if it has a time-out of its own */

typedef struct {
    const char *role; /* for messages */
    const char *path;
    char **argv;
    char **environment; /* NULL for ours */
    int input, output;
    const char *statuses; /* that mean success */
    Pacer *pacer;         /* says when to start it; may be NULL */
    bool in_pair;
    bool has_run; /* so a failure is its own */
    struct timespec start;
    double elapsed_ns;
    double queued_ns; /* of that time, ready to run with no CPU free; read only for `in_pair` */
    struct rusage usage;
} Child;

static bool is_listed(int status, const char *list)
{
    for (char *end; *list; list = end + (*end != '\0'))
        if (strtol(list, &end, 10) == status)
            return true;
    return false;
}

static const char *describe_end(const Child *child, int status, int start_error)
{
    if (start_error)
        snprintf(failure, sizeof failure, "cannot run '%s': %s", child->argv[0], strerror(start_error));
    else if (WIFSIGNALED(status))
        snprintf(failure, sizeof failure, "%s was killed by signal %d (%s)", child->role, WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else if (!is_listed(WEXITSTATUS(status), child->statuses))
        snprintf(failure, sizeof failure, "%s exited with status %d", child->role, WEXITSTATUS(status));
    else
        return NULL;
    return failure;
}

/* Waits for the child to end, and reads the kernel's account of it before it is reaped. */
static void note_queueing(Child *child, pid_t pid, struct timespec *end)
{
    for (siginfo_t ended = {0}; waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) == 0 && ended.si_pid != pid;)
        waitpid(ended.si_pid, NULL, 0);
    clock_gettime(CLOCK_MONOTONIC, end);
    char path[64], figures[128];
    snprintf(path, sizeof path, "/proc/%d/schedstat", (int)pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    const char *second = fgets(figures, sizeof figures, file) ? strchr(figures, ' ') : NULL;
    child->queued_ns = second ? strtod(second, NULL) : 0;
    fclose(file);
}

/* On a busy machine a short command waits for the scheduler's next tick, which hides what it costs itself. What it
 * spent on a CPU always counts, so a command that queues behind its own threads or children gains nothing. */
static double own_time(const Child *child)
{
    return fmax(child->elapsed_ns - child->queued_ns, fmin(usage_cpu_ns(&child->usage), child->elapsed_ns));
}

/* Reaps adopted processes meanwhile, since the child may wait for one's number to vanish. */
static bool reap(pid_t pid, int *status, struct rusage *usage)
{
    pid_t ended;
    while ((ended = wait4(-1, status, 0, usage)) > 0 && ended != pid)
        adopted = true;
    return ended == pid;
}

static const char *run(Child *child)
{
    static volatile int start_error; /* the child shares this memory until it executes */
    struct timespec start, end;
    int status = 0;
    bool is_timed = child->pacer && child->pacer->has_alarm;
    start_error = 0;
    page->log_start = lseek(STDERR_FILENO, 0, SEEK_CUR);
    if (child->pacer) {
        pacer_sleep(child->pacer);
        pacer_spin(child->pacer);
    }

    clock_gettime(CLOCK_MONOTONIC, &start);
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): nothing starts a child faster
    pid_t pid = vfork();
    if (pid == 0) {
        if (is_timed && setpgid(0, 0) == 0)
            timed_group = getpid();
        if (child->input != UNCHANGED)
            dup2(child->input, STDIN_FILENO);
        if (child->output != UNCHANGED)
            dup2(child->output, STDOUT_FILENO);
        execve(child->path, child->argv, child->environment ? child->environment : environ);
        start_error = errno;
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    bool is_noted = pid > 0 && child->in_pair;
    if (is_noted)
        note_queueing(child, pid, &end);
    if (pid < 0 || !reap(pid, &status, &child->usage))
        start_error = errno;
    if (!is_noted)
        clock_gettime(CLOCK_MONOTONIC, &end);
    timed_group = 0;
    if (is_timed && pid > 0 && WIFSIGNALED(status) && kill(-pid, SIGKILL) == 0)
        while (waitpid(-pid, NULL, 0) > 0)
            continue;
    child->start = start;
    child->elapsed_ns = clock_between(&start, &end);
    child->has_run = !start_error;
    if (child->pacer)
        pacer_record(child->pacer, &start, &end);
    return describe_end(child, status, start_error);
}

static const char *run_script(int step, const char *role, int input)
{
    if (!*arguments[step])
        return NULL;
    char *argv[] = {"sh", "-c", arguments[step], NULL};
    /* What a script leaves running is meant to, and goes to the keeper (process/child.h). */
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    const char *failed = run(&(Child){
        .role = role, .path = "/bin/sh", .argv = argv, .input = input, .output = STDERR_FILENO, .statuses = "0"});
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return failed;
}

static Child command_child(bool in_pair)
{
    return (Child){.role = "the command",
                   .path = program,
                   .argv = arguments + COMMAND,
                   .input = UNCHANGED,
                   .output = output,
                   .statuses = arguments[STATUSES],
                   .in_pair = in_pair};
}

/* Whether a process that the command left to us still runs. */
static bool has_orphans(void)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        adopted = true;
    adopted |= ended == 0;
    return ended == 0;
}

static const char *run_command(Child *child)
{
    if (output != UNCHANGED && (ftruncate(output, 0) != 0 || lseek(output, 0, SEEK_SET) != 0))
        return "cannot empty the file that keeps the command's output";
    if (*arguments[INPUT] && (child->input = open(arguments[INPUT], O_RDONLY | O_CLOEXEC)) < 0) {
        snprintf(failure, sizeof failure, "cannot read the input '%s': %s", arguments[INPUT], strerror(errno));
        return failure;
    }
    const char *failed = run(child);
    if (child->input != UNCHANGED)
        close(child->input);
    left_running |= has_orphans();
    return failed;
}

/* Searches PATH once, so that no search is inside the clock. */
static bool find_program(const char *name)
{
    if (strchr(name, '/'))
        return snprintf(program, sizeof program, "%s", name) > 0;
    const char *folder = getenv("PATH");
    if (!folder)
        folder = "/usr/local/bin:/usr/bin:/bin";
    do {
        int length = (int)strcspn(folder, ":");
        struct stat facts;
        snprintf(program, sizeof program, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (stat(program, &facts) == 0 && S_ISREG(facts.st_mode) && access(program, X_OK) == 0)
            return true;
        folder += length;
    } while (*folder++);
    return false;
}

static const char *build(const char *id, JsonWriter *reply)
{
    const char *failed = run_script(PREPARE, "the preparation", UNCHANGED);
    if (failed)
        return failed;
    const char *name = arguments[COMMAND];
    if (!find_program(name)) {
        snprintf(failure, sizeof failure, "cannot run '%s': command not found%s", name,
                 strchr(name, ' ') ? " (no shell reads it: give its words apart, or use sh -c)" : "");
        return failure;
    }
    if (*arguments[VALIDATE]) {
        FILE *file = tmpfile();
        if (!file)
            return "cannot make a temporary file for the command's output";
        output = fileno(file);
    }
    char absolute[PATH_MAX];
    json_string(reply, "program", realpath(program, absolute));
    return NULL;
}

static const char *prepare(JsonWriter *reply)
{
    return run_script(SETUP, "the setup", UNCHANGED);
}

static const char *time_calls(const Batch *batch)
{
    Watch watch = watch_start(batch->causes, batch->count, batch->channel);
    for (int64_t i = -batch->warmup; i < batch->count; i++) {
        Child child = command_child(batch->in_pair);
        const char *failed = prepare(NULL);
        if (failed || (failed = run_command(&child)))
            return failed;
        batch_record(batch, i, &child.start, own_time(&child));
        watch_child(&watch, i, child.elapsed_ns, &child.usage);
    }
    watch.left_processes = adopted;
    watch_end(&watch);
    return NULL;
}

static const char *call(JsonWriter *reply)
{
    Child child = command_child(false);
    const char *failed = run_command(&child);
    json_int(reply, "peak_rss", child.usage.ru_maxrss * 1024);
    return failed;
}

static size_t length_of(char *const *list)
{
    size_t length = 0;
    while (list[length])
        length++;
    return length;
}

/* See channel.h. The script gets the command as its arguments. */
static const char *count(char *request)
{
    char *names = strsep(&request, " ");
    size_t words = length_of(arguments + COMMAND), most = length_of(environ), kept = 0;
    char *argv[words + 5], *environment[most + 1];
    memcpy(argv, (char *[]){"sh", "-c", request, "sh"}, 4 * sizeof *argv);
    memcpy(argv + 4, arguments + COMMAND, (words + 1) * sizeof *argv);
    for (char *name; kept < most && (name = strsep(&names, ","));)
        if (getenv(name))
            environment[kept++] = getenv(name) - strlen(name) - 1;
    environment[kept] = NULL;
    Child child = command_child(false);
    child.path = "/bin/sh";
    child.argv = argv;
    child.environment = environment;
    return run_command(&child);
}

static const char *validate(JsonWriter *reply)
{
    if (output != UNCHANGED)
        lseek(output, 0, SEEK_SET);
    return run_script(VALIDATE, "the validator", output);
}

static void end_timed_call(int signal_number)
{
    if (timed_group)
        kill(-timed_group, SIGKILL);
}

static const char *pace_calls(Pacer *pacer)
{
    if ((pacer->has_alarm = pacer->schedule->timeout > 0))
        signal(SIGALRM, end_timed_call);
    while (pacer_next(pacer)) {
        Child child = command_child(false);
        child.pacer = pacer;
        const char *failed = prepare(NULL);
        if (!failed)
            failed = run_command(&child);
        if (!child.has_run)
            return failed;
        watch_child(&pacer->watch, pacer->index, child.elapsed_ns, &child.usage);
        pacer->watch.left_processes = adopted;
        pacer_fail(pacer, failed ? failed : validate(NULL));
    }
    return NULL;
}

static const char *facts(JsonWriter *reply)
{
    json_bool(reply, "left_running", left_running);
    return NULL;
}

static void end_group(int signal_number)
{
    end_timed_call(signal_number);
    kill(0, SIGKILL);
}

int main(int argc, char **argv)
{
    static const Handlers handlers = {.build = build,
                                      .time = time_calls,
                                      .pace = pace_calls,
                                      .prepare = prepare,
                                      .call = call,
                                      .count = count,
                                      .validate = validate,
                                      .facts = facts};
    arguments = argv;
    page = argc > COMMAND ? channel_open() : NULL;
    if (!page) {
        fputs("tailmark-spawn is a part of tailmark " TAILMARK_VERSION ", which starts it itself\n", stderr);
        return 2;
    }
    /* Even if the keeper (process/child.h) is killed outright, the command must not outlive it. */
    if (getpgrp() == getpid()) {
        signal(SIGUSR1, end_group);
        prctl(PR_SET_PDEATHSIG, SIGUSR1);
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    bool ended_well = channel_serve(page, &handlers);
    const char *failed = run_script(CLEANUP, "the clean-up", UNCHANGED);
    if (failed)
        fprintf(stderr, "%s\n", failed);
    return ended_well && !failed ? 0 : 2;
}
