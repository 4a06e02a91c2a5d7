/* The median shift of each job. */
#include "core/stats/host_effect.h"
#include "core/stats/quantile.h"
#include <stdlib.h>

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

const JobShift *host_effect_find(const JobShift *effects, size_t n, int64_t job)
{
    JobShift key = {.job = job};
    return n ? bsearch(&key, effects, n, sizeof *effects, by_job) : NULL;
}
