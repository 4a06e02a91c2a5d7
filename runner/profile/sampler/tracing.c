/* Keeps the list of threads, and passes on their signals. */
#include "profile/sampler/tracing.h"
#include "lib/clock.h"
#include "lib/instrumentation.h"
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLLOWED_EVENTS                                                                                                \
    (PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |        \
     PTRACE_O_EXITKILL)
#define EAGER_NS 20000 /* a running thread stops sooner than a sleeping sampler would wake */

static void thread_free(void *data)
{
    Thread *thread = data;
    close(thread->call_file);
    close(thread->schedule_file);
    process_release(thread->process);
    g_free(thread);
}

Thread *tracing_find(const Tracing *tracing, pid_t id)
{
    for (guint i = 0; i < tracing->threads->len; i++)
        if (((Thread *)tracing->threads->pdata[i])->id == id)
            return tracing->threads->pdata[i];
    return NULL;
}

static Thread *add_thread(Tracing *tracing, pid_t id)
{
    Thread *leader = tracing_find(tracing, (pid_t)process_status(id, "Tgid:")), *thread = g_new(Thread, 1);
    *thread = (Thread){.id = id,
                       .process = leader ? process_share(leader->process) : process_new(),
                       .call_file = -1,
                       .schedule_file = -1,
                       .schedule.at = (double)clock_ns(CLOCK_MONOTONIC)};
    thread->born = thread->schedule.at;
    g_ptr_array_add(tracing->threads, thread);
    return thread;
}

static sigset_t child_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    return set;
}

pid_t tracing_fork(Tracing *tracing)
{
    int gate[2];
    pid_t child = pipe(gate) == 0 ? fork() : -1;
    if (child < 0)
        return -1;
    close(gate[child == 0]);
    if (child == 0) {
        if (read(gate[0], &(char){0}, 1) != 1)
            _exit(127);
        close(gate[0]);
        return 0;
    }
    sigprocmask(SIG_BLOCK, (sigset_t[]){child_signal()}, NULL);
    bool traced = ptrace(PTRACE_SEIZE, child, 0, FOLLOWED_EVENTS) == 0 && write(gate[1], "", 1) == 1;
    int cause = errno;
    close(gate[1]);
    *tracing = (Tracing){.threads = g_ptr_array_new_with_free_func(thread_free), .worker = child};
    add_thread(tracing, child);
    errno = cause;
    return traced ? child : -1;
}

/* Whichever thread executes takes the number of the process, and the others are gone. */
static void note_execution(Tracing *tracing, Thread *thread)
{
    unsigned long former = 0;
    ptrace(PTRACE_GETEVENTMSG, thread->id, 0, &former);
    if ((pid_t)former != thread->id)
        g_ptr_array_remove(tracing->threads, tracing_find(tracing, (pid_t)former));
    process_release(thread->process);
    thread->process = process_new();
}

/* The child stops too, but only once it has had a CPU. */
static void note_birth(Tracing *tracing, const Thread *parent)
{
    unsigned long child = 0;
    if (ptrace(PTRACE_GETEVENTMSG, parent->id, 0, &child) == 0 && !tracing_find(tracing, (pid_t)child))
        add_thread(tracing, (pid_t)child);
}

void tracing_resume(Tracing *tracing, Thread *thread, int status)
{
    int event = status >> 16, signal = WSTOPSIG(status);
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) { /* as by SIGSTOP */
        ptrace(PTRACE_LISTEN, thread->id, 0, 0);
        return;
    }
    if (event == PTRACE_EVENT_EXEC)
        note_execution(tracing, thread);
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE)
        note_birth(tracing, thread);
    if (event == PTRACE_EVENT_STOP || !event)
        registers_restart_call(thread->id);
    ptrace(PTRACE_CONT, thread->id, 0, (long)(event ? 0 : signal));
    if (event == PTRACE_EVENT_EXIT)
        g_ptr_array_remove(tracing->threads, thread);
}

static void serve(Tracing *tracing, pid_t id, int status)
{
    Thread *thread = tracing_find(tracing, id);
    if (WIFSTOPPED(status)) {
        tracing_resume(tracing, thread ? thread : add_thread(tracing, id), status);
        return;
    }
    g_ptr_array_remove(tracing->threads, thread);
    if (id == tracing->worker) {
        tracing->ended = true;
        tracing->status = status;
    }
}

void tracing_serve_until(Tracing *tracing, int64_t ns)
{
    for (;;) {
        int status;
        for (pid_t id; (id = waitpid(-1, &status, __WALL | WNOHANG)) > 0;)
            serve(tracing, id, status);
        int64_t left = ns - clock_ns(CLOCK_MONOTONIC);
        if (left <= 0 || tracing->ended)
            return;
        sigtimedwait((sigset_t[]){child_signal()}, NULL, &(struct timespec){left / 1000000000, left % 1000000000});
    }
}

bool tracing_stop(Tracing *tracing, Thread *thread, int *status)
{
    pid_t wanted = thread->id;
    if (ptrace(PTRACE_INTERRUPT, wanted, 0, 0) != 0)
        g_ptr_array_remove(tracing->threads, thread);
    int64_t eager_until = clock_ns(CLOCK_MONOTONIC) + EAGER_NS;
    while (!tracing->ended && tracing_find(tracing, wanted)) {
        pid_t id = waitpid(-1, status, __WALL | (clock_ns(CLOCK_MONOTONIC) < eager_until ? WNOHANG : 0));
        if (id == wanted && WIFSTOPPED(*status))
            return true;
        if (id > 0)
            serve(tracing, id, *status);
        else if (id < 0 && errno != EINTR)
            break;
    }
    return false;
}
