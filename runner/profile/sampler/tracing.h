/* Follows a worker and all its descendants with ptrace, which any user may do to their own children. */
#pragma once
#include "profile/sampler/unwinding.h"

/* The kernel's account of a thread so far. */
typedef struct {
    double at, running, queued; /* ns */
    long slices;                /* on a CPU */
} Schedule;

typedef struct {
    pid_t id;
    Process *process;
    int call_file, schedule_file; /* in /proc; -1 until needed */
    double born;                  /* ns */
    /* As at its last sample. */
    Schedule schedule;
    Registers registers;
    bool was_running;
} Thread;

typedef struct {
    GPtrArray *threads; /* those that live, oldest first */
    pid_t worker;
    bool ended;
    int status; /* the worker's, once it has ended */
} Tracing;

/* Forks as fork does. The child is traced before it goes on; where that is forbidden, it never does, and the result
 * is -1 with errno set. */
pid_t tracing_fork(Tracing *tracing);

/* Lets threads go on that have stopped to fork, execute, exit or take a signal, until the time has come or the worker
 * has ended. */
void tracing_serve_until(Tracing *tracing, int64_t ns);

/* Stops a thread, which the caller resumes with the *status given. False if it has ended and been freed instead. */
bool tracing_stop(Tracing *tracing, Thread *thread, int *status);
/* May free the thread. */
void tracing_resume(Tracing *tracing, Thread *thread, int status);

Thread *tracing_find(const Tracing *tracing, pid_t id);
