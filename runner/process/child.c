/* Keeps child processes, so that none of their descendants outlives the runner. */
#include "process/child.h"
#include "lib/instrumentation.h"
#include <dirent.h>
#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LINGER_SECONDS 3
#define TICK_MS 50

KeeperSettings keeper_settings(ChildPlace place, int grace_seconds)
{
    signal(SIGCHLD, SIG_DFL); /* an ignored one would lose every status */
    return (KeeperSettings){.runner = getpid(), .place = place, .grace_seconds = grace_seconds};
}

static void signal_with_group(pid_t child, int number)
{
    if (kill(-child, number) != 0)
        kill(child, number);
}

/* Reaps orphans meanwhile, since a script may wait for a server's number to vanish. False if the child has not ended
 * when its time is up. */
static bool await_child(pid_t child, int grace_seconds, int *status)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGALRM);
    for (;;) {
        int number = sigwaitinfo(&awaited, NULL);
        for (pid_t ended; (ended = waitpid(-1, status, WNOHANG)) > 0;)
            if (ended == child)
                return true;
        if (number == SIGALRM || (number == SIGTERM && !grace_seconds))
            return false;
        if (number == SIGTERM) {
            sigdelset(&awaited, SIGTERM);
            signal_with_group(child, SIGTERM);
            alarm((unsigned)grace_seconds);
        }
    }
}

/* Until the first `count` descriptors have no writer left, their time is up, or the runner wants an end. */
static void await_writers(int count)
{
    if (!count || alarm(LINGER_SECONDS)) /* one that was set means that the child was ended early */
        return;
    sigset_t pending;
    for (int ended = 0; ended < count; ended += poll(&(struct pollfd){.fd = ended}, 1, TICK_MS) != 0)
        if (sigpending(&pending) != 0 || sigismember(&pending, SIGALRM) || sigismember(&pending, SIGTERM))
            return;
}

/* Tells whether any could be killed. The kernel says which processes are ours, and one that we have not reaped keeps
 * its number, so no stranger is ever hit. */
static bool kill_children(void)
{
    bool killed = false;
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
            killed |= kill(pid, SIGKILL) == 0;
    }
    closedir(processes);
    return killed;
}

/* Each generation that dies leaves the next to the keeper. */
static void kill_descendants(void)
{
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;)
        if (!ended && (!kill_children() || wait(NULL) < 0))
            return;
}

static _Noreturn void exit_as(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t none;
        sigemptyset(&none);
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(status), SIG_DFL);
        kill(getpid(), WTERMSIG(status));
        sigprocmask(SIG_SETMASK, &none, NULL);
    }
    _exit(WEXITSTATUS(status));
}

static _Noreturn void keep(pid_t child, const KeeperSettings *keeper)
{
    /* What kills the runner by its group or its name must leave the keeper to clean up. */
    setpgid(0, 0);
    prctl(PR_SET_NAME, "keeper");
    for (int i = 0; i < keeper->output_count; i++)
        dup2(keeper->outputs[i], i);
    closefrom(keeper->output_count);
    int status = 0;
    if (await_child(child, keeper->grace_seconds, &status)) {
        await_writers(keeper->output_count);
    } else {
        signal_with_group(child, SIGKILL);
        status = W_EXITCODE(0, SIGKILL);
    }
    kill_descendants();
    exit_as(status);
}

static void follow_parent(pid_t parent, int number)
{
    prctl(PR_SET_PDEATHSIG, number);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
}

void child_keep(void *data)
{
    const KeeperSettings *keeper = data;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    follow_parent(keeper->runner, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t self = getpid(), child = fork();
    if (child < 0)
        _exit(127);
    if (child > 0)
        keep(child, keeper);
    follow_parent(self, SIGKILL);
    if (keeper->place == CHILD_IN_OWN_SESSION)
        setsid();
    else if (keeper->place == CHILD_IN_OWN_GROUP)
        setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

char *child_output(const char *directory, char **argv, char **environment)
{
    KeeperSettings keeper = keeper_settings(CHILD_IN_FOREGROUND, 0);
    char *output = NULL;
    g_spawn_sync(directory, argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, child_keep, &keeper,
                 &output, NULL, NULL, NULL);
    return output;
}

bool child_has_ended(pid_t keeper, siginfo_t *end)
{
    *end = (siginfo_t){0};
    return waitid(P_PID, (id_t)keeper, end, WEXITED | WNOHANG | WNOWAIT) != 0 || end->si_pid != 0;
}

bool child_has_orphans(pid_t keeper)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    int children = 0;
    for (const char *name; processes && children < 2 && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        children += pid > 0 && process_status(pid, "PPid:") == keeper;
    }
    return children > 1;
}

int child_reap(pid_t keeper)
{
    int status = -1;
    while (waitpid(keeper, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

void child_end(pid_t keeper)
{
    kill(keeper, SIGTERM);
    child_reap(keeper);
}
