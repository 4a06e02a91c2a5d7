/* Steps in the histories of benchmarks that ran together, with the speed of each job's host taken out. libm only, no
 * shared state. docs/changes.md explains the method. */
#pragma once
#include "stats/host_effect.h"
#include "stats/steps.h"

/* Up to STEPS_WINDOW results of one benchmark, oldest first. */
typedef struct {
    const JobValue *points;
    size_t n;
} SuiteMember;

/* Finds the shift of each job in which SUITE_FEWEST members ran, for host_effect_find. The members share a metric, and
 * need not share their jobs. One with a value of zero or less has no say. The caller frees *shifts. False if memory
 * ran out. */
bool suite_shifts_find(const SuiteMember *members, size_t count, JobShift **shifts, size_t *jobs);

/* One benchmark's history within its suite. */
typedef struct {
    const double *values; /* finite */
    const double *shifts; /* of the job that each value came from, or NAN; NULL if there is no suite */
    size_t n;             /* up to STEPS_WINDOW */
} SuiteHistory;

/* Writes the n values in which suite_steps_find looks for steps: without this benchmark's share of each host's speed,
 * but with the steps of the whole suite. Returns that share, which is 0 if the values are left as they were. */
double suite_take_out_hosts(const SuiteHistory *history, double smallest, double *steadied);

/* As steps_find, and sets `suite_at` in each step that the benchmark took with its suite. */
void suite_steps_find(const SuiteHistory *history, double smallest, double caution, Steps *found);
