/* What the runner sees of one case while it measures, over all of the case's processes. */
#pragma once
#include "core/model/run.h"
#include "measure/host/machine.h"

/* Starts as {0}. Times are in ns. */
typedef struct {
    double cpu, wall;    /* of the batches of calls */
    double cpu_in_sight; /* the part of `cpu` that threads took which lived to be counted */
    int busy_threads;
    MachineTimes machine; /* what the whole machine spent meanwhile, less the runner's and workloads' own time */
    char *instrumented;   /* a cause for refusal that was overridden */
    cJSON *metadata;      /* from the factory */
    cJSON *pools;
    Streams streams;
    bool left_running;
} Observation;

void observation_clear(Observation *observation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Observation, observation_clear)

/* The CPU time of each thread of a process so far. */
GHashTable *thread_times(int pid);

/* Counts the threads that have done real work since `before` was taken, during batches that took `cpu`. */
void observation_count_threads(Observation *observation, int pid, GHashTable *before, double cpu);

/* Fills a result's conditions and metadata. `threads` were requested, or 0. */
void observation_apply(const Observation *observation, int threads, Result *result);
