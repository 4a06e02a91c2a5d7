/* Records, outside the clock, what each call's time went to. libc only, and no privilege.
 *
 * A thread that was off its CPU and never gave it up was preempted, or the hypervisor took the CPU. That time counts as
 * foreign only where the workload cannot have caused it (lib/company.h). All other time off the CPU is `blocked`. */
#pragma once
#include "core/stats/causes.h"
#include <sys/resource.h>

/* Totals so far, or their growth. Times are in ns. */
typedef struct {
    double off_cpu, cpu;
    double helpers_cpu; /* of the process's other threads, and of the children that it has waited for */
    long blocks, preemptions, faults;
} Counters;

typedef struct {
    Causes *causes; /* NULL when nothing is recorded */
    int channel;
    int64_t mark; /* when the last call or reading ended */
    Counters last;
    long unread_calls;
    long calls, waiting_calls, switched_calls, switches;
    double cpu;
    long throttles;
    bool left_processes; /* some call did, which may have had the CPU later. It is the caller's to set */
} Watch;

/* Starts a record of up to `count` calls in *causes, which may be NULL. Without the memory, nothing is recorded. */
Watch watch_start(Causes *causes, int64_t count, int channel);

/* Call this after whatever precedes a call and may take long, such as a setup. */
void watch_resume(Watch *watch);

void watch_read(Watch *watch, int64_t index, int64_t start, int64_t end, double gc_ns);

/* Notes a call in this thread, by the monotonic clock. Warm-up calls have negative indices. The counters only grow, so
 * they are left unread between short calls. */
static inline void watch_call(Watch *watch, int64_t index, int64_t start, int64_t end, double gc_ns)
{
    watch->unread_calls++;
    if (end - watch->mark >= SHORTEST_WATCHED_NS)
        watch_read(watch, index, start, end, gc_ns);
    else
        watch->mark = end;
}

/* Notes a call that was a child process. */
void watch_child(Watch *watch, int64_t index, double ns, const struct rusage *usage);

/* Whether the workload's own processes, a server or a quota may have kept it from the CPU since the start. */
bool watch_has_company(const Watch *watch);

/* Makes all preemption `blocked`, since the workload's own processes may have caused it. */
void watch_count_as_own(Causes *causes);

/* Settles whose the waits were. */
void watch_end(Watch *watch);
