/* What all of a suite's benchmarks did together in each job, which is mostly its host's speed. libm only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SUITE_FEWEST 5 /* benchmarks; with fewer, one of them would sway the median */

/* A distance in logs from the usual level, seen in one job. */
typedef struct {
    int64_t job;
    double shift;
    size_t count; /* of benchmarks behind it */
} JobShift;

/* Replaces single benchmarks' shifts by their median for each job that has SUITE_FEWEST of them, and returns how many
 * those are: 0 if memory ran out. */
size_t host_effects_reduce(JobShift *shifts, size_t n);

/* By how much one benchmark moves when its suite moves by 1, from n >= 3 jobs in order. It is 1 unless these show
 * otherwise. */
double host_sensitivity(const double *values, const double *shifts, size_t n);

/* One job's entry among reduced shifts, or NULL. */
const JobShift *host_effect_find(const JobShift *effects, size_t n, int64_t job);
