/* Where the time of slow calls went. libm only, no shared state. */
#pragma once
#include "core/json/writer.h"
#include <math.h>
#include <stdint.h>

/* A system call would disturb a shorter call, so its causes are not known. */
#define SHORTEST_WATCHED_NS 20000

/* What one call's time went to, besides running. Times are in µs. */
typedef struct {
    uint32_t index;     /* among the samples */
    uint32_t blocked;   /* off the CPU by its own doing, or for a reason that was not shown to be foreign */
    uint32_t preempted; /* ready, while another process or the hypervisor had the CPU */
    uint32_t gc;        /* in Python's garbage collector, which is a part of running */
    uint32_t faults;    /* page faults; after causes_keep_slow, those beyond a typical call's */
} SlowCall;

/* A time as a SlowCall holds it. */
static inline uint32_t whole_us(double ns)
{
    return (uint32_t)fmin(fmax(ns / 1e3, 0), INT32_MAX);
}

/* Its members as a run document names them, in their order. */
#define SLOW_CALL_FIELDS 5
extern const char *const slow_call_names[SLOW_CALL_FIELDS];
#define SLOW_CALL_FIELD(call, field) (*(uint32_t *)((char *)(call) + (field) * sizeof(uint32_t)))

/* Starts as {0}, and its owner frees `calls`. A call that is not listed was like a typical one, or ran for longer. */
typedef struct {
    SlowCall *calls; /* by ascending index */
    size_t count;
    uint32_t typical_blocked;
    bool recorded;
} Causes;

/* Thins a record of all n calls to those worth storing: every preempted one, and those of the slowest 5% that did more
 * than run. `room` holds n values. */
void causes_keep_slow(Causes *causes, const double *samples, size_t n, double *room);

/* Writes the member "slow_calls", if they were recorded. */
void causes_write(JsonWriter *out, const Causes *causes);

/* Whether any call was preempted. `causes` may be NULL. */
bool causes_show_disturbance(const Causes *causes);

/* Takes from each sample, in the order taken, the time for which it was preempted. */
void causes_discount(const Causes *causes, double *samples);

/* How many of n calls are "the slowest": 1%, and five from 100 calls on. */
size_t causes_slowest_count(size_t n);

/* How the slowest calls' excess over the median divides, in whole percent. The rest of 100 is running. */
typedef struct {
    bool known;
    uint8_t blocked, preempted;
    uint8_t gc;      /* a part of running */
    uint32_t faults; /* in each of those calls, beyond a typical one's */
} TailCauses;

static inline int tail_running(TailCauses tail)
{
    return 100 - tail.blocked - tail.preempted;
}

/* n samples in the order taken and ascending, with their median as measured and without preemption. */
typedef struct {
    const Causes *causes;
    const double *samples, *sorted;
    size_t n;
    double median, undisturbed_median;
} CausedSamples;

TailCauses tail_causes(const CausedSamples *from);

typedef enum { CAUSE_NONE, CAUSE_CPU, CAUSE_GC, CAUSE_BLOCKED, CAUSE_PREEMPTED, CAUSE_COUNT } Cause;

/* What most of one sample's excess went to. CAUSE_NONE unless it is slow, and its cause was kept. */
Cause cause_of_sample(const CausedSamples *from, size_t index);
