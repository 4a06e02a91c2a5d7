/* Reads the kernel's counters between calls. */
#include "lib/watch.h"
#include "lib/clock.h"
#include "lib/company.h"
#include <math.h>
#include <stdlib.h>

#define SHORTEST_SLICE_NS 250e3 /* no scheduler takes turns faster, so the workload is waking somebody */
#define HANDOVER_NS 250e3       /* starting a child and being woken by its end is in no process's CPU time */
#define TURNS_A_REQUEST 2       /* a server on the caller's CPU takes it at the connection, and at the request */
#define LONGEST_TURN_NS 1e6     /* of a caller between those; a longer call meets the kernel's threads too */

static Counters read_counters(Watch *watch)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    double all = clock_cpu_ns(), own = (double)clock_ns(CLOCK_THREAD_CPUTIME_ID);
    watch->mark = clock_ns(CLOCK_MONOTONIC);
    return (Counters){(double)watch->mark - own,        own, all - own, usage.ru_nvcsw, usage.ru_nivcsw,
                      usage.ru_minflt + usage.ru_majflt};
}

Watch watch_start(Causes *causes, int64_t count, int channel)
{
    if (causes)
        *causes = (Causes){.calls = malloc((size_t)(count + 1) * sizeof(SlowCall))};
    Watch watch = {.causes = causes && causes->calls ? causes : NULL, .channel = channel};
    if (watch.causes) {
        watch.throttles = quota_throttles(CGROUP_LIST, CGROUP_ROOT);
        watch.last = read_counters(&watch);
    }
    return watch;
}

/* A neighbour that takes the CPU keeps it for a while. What gives it straight back, again and again, was woken. */
static bool has_woken_another(Counters grown)
{
    return grown.preemptions >= TURNS_A_REQUEST && grown.off_cpu < SHORTEST_SLICE_NS &&
           grown.cpu < LONGEST_TURN_NS * (double)grown.preemptions;
}

/* `grown` is of the calls since the last reading, and its time off the CPU is that of the last of them. */
static void note(Watch *watch, int64_t index, Counters grown, double gc_ns)
{
    long calls = watch->unread_calls, switches = grown.blocks + grown.preemptions;
    long waits = grown.blocks + has_woken_another(grown);
    watch->unread_calls = 0;
    watch->calls += calls;
    watch->waiting_calls += waits < calls ? waits : calls;
    watch->switched_calls += switches < calls ? switches : calls;
    watch->switches += switches;
    watch->cpu += grown.cpu;
    if (index < 0)
        return;
    double foreign = grown.blocks ? 0 : fmax(grown.off_cpu - fmax(grown.helpers_cpu, 0), 0);
    long faults = grown.faults - grown.faults / calls * (calls - 1); /* less those that every call has */
    SlowCall call = {(uint32_t)index, whole_us(grown.off_cpu - foreign), whole_us(foreign), whole_us(gc_ns),
                     (uint32_t)faults};
    if (call.blocked || call.preempted || call.gc || call.faults)
        watch->causes->calls[watch->causes->count++] = call;
}

void watch_resume(Watch *watch)
{
    if (!watch->causes || clock_ns(CLOCK_MONOTONIC) - watch->mark < SHORTEST_WATCHED_NS)
        return;
    watch->last = read_counters(watch);
    watch->unread_calls = 0;
}

void watch_read(Watch *watch, int64_t index, int64_t start, int64_t end, double gc_ns)
{
    if (!watch->causes)
        return;
    int64_t before = start - watch->mark;
    Counters last = watch->last, now = watch->last = read_counters(watch);
    /* Whatever could have been lost outside the clock is taken to have been. */
    double off_cpu = now.off_cpu - last.off_cpu - (double)(before + watch->mark - end);
    note(watch, end - start < SHORTEST_WATCHED_NS ? -1 : index,
         (Counters){fmin(off_cpu, (double)(end - start)), now.cpu - last.cpu, now.helpers_cpu - last.helpers_cpu,
                    now.blocks - last.blocks, now.preemptions - last.preemptions, now.faults - last.faults},
         gc_ns);
}

void watch_child(Watch *watch, int64_t index, double ns, const struct rusage *usage)
{
    if (!watch->causes)
        return;
    double cpu = usage_cpu_ns(usage);
    long blocks = usage->ru_nvcsw > 1 ? usage->ru_nvcsw - 1 : 0;        /* its exit counts as one */
    long preemptions = usage->ru_nivcsw > 1 ? usage->ru_nivcsw - 1 : 0; /* its exec wakes the parent, for one */
    watch->unread_calls = 1;
    note(watch, index,
         (Counters){ns - cpu > HANDOVER_NS ? ns - cpu : 0, cpu, 0, blocks, preemptions,
                    usage->ru_minflt + usage->ru_majflt},
         0);
}

/* A server that is woken on its caller's CPU preempts the caller just as a stranger would. But then most calls leave
 * the CPU, and either wait or do so sooner than a scheduler would make them. */
static bool takes_turns(const Watch *watch)
{
    return 2 * watch->waiting_calls > watch->calls ||
           (2 * watch->switched_calls > watch->calls && watch->cpu < SHORTEST_SLICE_NS * (double)watch->switches);
}

bool watch_has_company(const Watch *watch)
{
    return watch->left_processes || process_has_company(watch->channel) ||
           quota_throttles(CGROUP_LIST, CGROUP_ROOT) != watch->throttles;
}

void watch_count_as_own(Causes *causes)
{
    for (size_t i = 0; i < causes->count; i++) {
        causes->calls[i].blocked += causes->calls[i].preempted;
        causes->calls[i].preempted = 0;
    }
}

void watch_end(Watch *watch)
{
    Causes *causes = watch->causes;
    if (!causes)
        return;
    causes->recorded = true;
    watch->calls += watch->unread_calls;
    if (causes_show_disturbance(causes) && (takes_turns(watch) || watch_has_company(watch)))
        watch_count_as_own(causes);
}
