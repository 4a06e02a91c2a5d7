/* The one clock, and a batch of calls. libc only. */
#pragma once
#include "core/stats/causes.h"
#include "tailmark.h"
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <time.h>

static inline int64_t reading_ns(const struct timespec *reading)
{
    return (int64_t)reading->tv_sec * 1000000000 + reading->tv_nsec;
}

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return reading_ns(&now);
}

/* The time between two readings. Loops keep the raw readings, so that not even this sum is inside the clock. */
static inline double clock_between(const struct timespec *start, const struct timespec *end)
{
    return (double)((int64_t)(end->tv_sec - start->tv_sec) * 1000000000 + (end->tv_nsec - start->tv_nsec));
}

/* User and system time together. */
static inline double usage_cpu_ns(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1e9 +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1e3;
}

/* The shortest time that two readings can tell apart, in ns. */
double clock_step_ns(void);

/* The CPU time of this process and of the children that it has waited for, in ns. */
double clock_cpu_ns(void);

/* A stretch of calls. Warm-up calls take the same path as measured ones, so that the path is warm too. */
typedef struct {
    int64_t warmup, count;
    double *samples;        /* room for `count`, already touched so that storing one faults in no page */
    volatile int64_t *done; /* goes up by one after each call */
    bool in_pair;           /* one side of a paired comparison */
    Causes *causes;         /* receives those of every call, to be freed; or NULL */
    int channel;            /* a worker's socket, or 0 */
    double *starts;         /* room for when each call began, for a profile; or NULL */
} Batch;

/* Records call `index` of a batch; warm-up calls have negative ones. */
static inline void batch_record(const Batch *batch, int64_t index, const struct timespec *start, double ns)
{
    if (index >= 0)
        batch->samples[index] = ns;
    if (batch->starts && index >= 0)
        batch->starts[index] = (double)reading_ns(start);
    ++*batch->done;
}

/* Touched room for `count` samples, to be freed. NULL when memory runs out. */
double *samples_allocate(int64_t count);
