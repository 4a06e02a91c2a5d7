/* The median shift of each job. */
#include "stats/host_effect.h"
#include "core/stats/quantile.h"
#include <stdlib.h>

#define SENSITIVITY_PROOF 2.0 /* standard errors */

static int by_job(const void *a, const void *b)
{
    int64_t left = ((const JobShift *)a)->job, right = ((const JobShift *)b)->job;
    return (left > right) - (left < right);
}

size_t host_effects_reduce(JobShift *shifts, size_t n)
{
    double *values = n ? malloc(n * sizeof *values) : NULL;
    if (!values)
        return 0;
    qsort(shifts, n, sizeof *shifts, by_job);
    size_t jobs = 0;
    for (size_t first = 0, end = 0; first < n; first = end) {
        for (; end < n && shifts[end].job == shifts[first].job; end++)
            values[end - first] = shifts[end].shift;
        if (end - first >= SUITE_FEWEST)
            shifts[jobs++] = (JobShift){shifts[first].job, median_of(values, end - first), end - first};
    }
    free(values);
    return jobs;
}

/* Fitted to the differences between neighbours, where a step of the benchmark's own counts only once. */
double host_sensitivity(const double *values, const double *shifts, size_t n)
{
    double suite_squares = 0, products = 0, own_squares = 0;
    for (size_t i = 1; i < n; i++) {
        double suite = shifts[i] - shifts[i - 1], own = values[i] - values[i - 1] - suite;
        suite_squares += suite * suite;
        products += suite * own;
        own_squares += own * own;
    }
    double surplus = suite_squares > 0 ? products / suite_squares : 0;
    double explained = surplus * products, variance = (own_squares - explained) / (double)(n - 2);
    return explained > SENSITIVITY_PROOF * SENSITIVITY_PROOF * variance ? 1 + surplus : 1;
}

const JobShift *host_effect_find(const JobShift *effects, size_t n, int64_t job)
{
    JobShift key = {.job = job};
    return n ? bsearch(&key, effects, n, sizeof *effects, by_job) : NULL;
}
