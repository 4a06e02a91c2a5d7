/* The scale and the run-to-run noise of a short history. */
#include "stats/noise.h"
#include "core/stats/quantile.h"
#include <math.h>
#include <string.h>

/* Of the absolute difference of two standard normal values, this is the 80th percentile. */
#define NORMAL_DIFFERENCE_P80 1.812

double window_quantile(const double *values, size_t n, double q)
{
    double sorted[NOISE_MOST_VALUES];
    memcpy(sorted, values, n * sizeof *values);
    sort_values(sorted, n);
    return quantile_sorted(sorted, n, q);
}

double window_centre(const double *values, size_t n)
{
    double sorted[NOISE_MOST_VALUES], mean = 0;
    sort_into(sorted, values, n);
    size_t dropped = (n + 2) / 5;
    for (size_t i = dropped; i < n - dropped; i++)
        mean += sorted[i] / (n - 2 * dropped);
    return mean;
}

void window_to_logs(const double *values, size_t n, double *logs)
{
    size_t positive = 0, nonzero = 0;
    double sizes[NOISE_MOST_VALUES];
    for (size_t i = 0; i < n; i++) {
        positive += values[i] > 0;
        if (values[i] != 0)
            sizes[nonzero++] = fabs(values[i]);
    }
    if (positive == n) {
        for (size_t i = 0; i < n; i++)
            logs[i] = log(values[i]);
        return;
    }
    double bend = nonzero ? window_quantile(sizes, nonzero, 0.25) : 1;
    for (size_t i = 0; i < n; i++)
        logs[i] = asinh(fmax(-1e300, fmin(values[i] / bend, 1e300)));
}

double window_noise(const double *values, size_t n)
{
    if (n < 2)
        return 0;
    double differences[NOISE_MOST_VALUES];
    for (size_t i = 1; i < n; i++)
        differences[i - 1] = fabs(values[i] - values[i - 1]);
    return window_quantile(differences, n - 1, 0.8) / NORMAL_DIFFERENCE_P80;
}
