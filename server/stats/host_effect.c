/* The median shift of each job, and how far one benchmark follows it. */
#include "stats/host_effect.h"
#include "core/stats/quantile.h"
#include "stats/noise.h"
#include <math.h>
#include <stdlib.h>

#define APART_SPANS 3.0 /* times the span of the closest half of a job's shifts: about 4 standard deviations */
#define FIT_ROUNDS 3
#define FAR_MISSES 2.0 /* times the 80th percentile of a fit's misses: where a job has half its weight */

static int by_job(const void *a, const void *b)
{
    int64_t left = ((const JobShift *)a)->job, right = ((const JobShift *)b)->job;
    return (left > right) - (left < right);
}

/* The median without the values far from the rest. If a third of a suite changes together, a plain median would move to
 * the edge of the other two thirds. */
static double median_of_alike(double *values, size_t n)
{
    double median = median_of(values, n), span = INFINITY;
    for (size_t i = n / 2; i < n; i++)
        span = fmin(span, values[i] - values[i - n / 2]);
    size_t from = 0, to = n;
    while (values[from] < median - APART_SPANS * span)
        from++;
    while (values[to - 1] > median + APART_SPANS * span)
        to--;
    return quantile_sorted(values + from, to - from, 0.5);
}

size_t host_effects_reduce(JobShift *shifts, size_t n, bool may_step)
{
    double *values = n ? malloc(n * sizeof *values) : NULL;
    if (!values)
        return 0;
    qsort(shifts, n, sizeof *shifts, by_job);
    size_t jobs = 0;
    for (size_t first = 0, end = 0; first < n; first = end) {
        for (; end < n && shifts[end].job == shifts[first].job; end++)
            values[end - first] = shifts[end].shift;
        size_t count = end - first;
        if (count >= SUITE_FEWEST) {
            double shift = may_step ? median_of_alike(values, count) : median_of(values, count);
            shifts[jobs++] = (JobShift){shifts[first].job, shift, count};
        }
    }
    free(values);
    return jobs;
}

/* The job at which the suite moved most. The fit leaves it out, since it may be a step of the code. Leaving it out
 * loses little of a slow host, which makes two large moves: there and back. */
static size_t largest_move(const double *shifts, size_t n)
{
    size_t largest = 1;
    for (size_t i = 2; i < n; i++)
        if (fabs(shifts[i] - shifts[i - 1]) > fabs(shifts[largest] - shifts[largest - 1]))
            largest = i;
    return largest;
}

/* A weighted least-squares fit to the differences between neighbouring jobs. There a step of the benchmark's own is one
 * outlier, as a spike is two, and outliers get little weight. */
double host_sensitivity(const double *values, const double *shifts, size_t n, bool may_step)
{
    double surplus = 0, far = 0, squares = 0, misses[NOISE_MOST_VALUES];
    size_t left_out = may_step ? largest_move(shifts, n) : 0;
    for (int round = 0; round < FIT_ROUNDS; round++) {
        for (size_t i = 1; i < n; i++)
            misses[i - 1] = fabs(values[i] - values[i - 1] - (1 + surplus) * (shifts[i] - shifts[i - 1]));
        far = fmax(FAR_MISSES * window_quantile(misses, n - 1, 0.8), 1e-9);
        double products = squares = 0;
        for (size_t i = 1; i < n; i++) {
            double suite = shifts[i] - shifts[i - 1], miss = misses[i - 1] / far;
            double weight = i == left_out ? 0 : 1 / (1 + miss * miss);
            squares += weight * suite * suite;
            products += weight * suite * (values[i] - values[i - 1] - suite);
        }
        surplus = squares > 0 ? products / squares : 0;
    }
    bool clear = surplus * surplus * squares > far * far; /* by about 2.5 standard errors */
    return clear || !may_step ? 1 + surplus : 1;
}

const JobShift *host_effect_find(const JobShift *effects, size_t n, int64_t job)
{
    JobShift key = {.job = job};
    return n ? bsearch(&key, effects, n, sizeof *effects, by_job) : NULL;
}
