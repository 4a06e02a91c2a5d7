/* The one clock. */
#include "lib/clock.h"
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define STEP_TRIALS 8

double clock_step_ns(void)
{
    int64_t shortest = INT64_MAX;
    for (int i = 0; i < STEP_TRIALS; i++) {
        int64_t start = clock_ns(CLOCK_MONOTONIC), step = 0;
        while (step == 0)
            step = clock_ns(CLOCK_MONOTONIC) - start;
        if (step < shortest)
            shortest = step;
    }
    return (double)shortest;
}

double clock_cpu_ns(void)
{
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    return (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) + usage_cpu_ns(&children);
}

double *samples_allocate(int64_t count)
{
    size_t size = (size_t)(count + 1) * sizeof(double);
    double *samples = malloc(size);
    if (samples)
        explicit_bzero(samples, size); /* a plain memset would be turned into calloc, which touches nothing */
    return samples;
}
