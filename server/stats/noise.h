/* The scale and the run-to-run noise of a short history. libm only, no shared state. */
#pragma once
#include "core/stats/policy.h"
#include <stddef.h>

#define NOISE_MOST_VALUES 256 /* the largest n that any function here takes */

/* Quantile q of n >= 1 values in any order. */
double window_quantile(const double *values, size_t n, double q);

/* The mean of n >= 1 values without the highest and the lowest fifth. Where hosts are of two kinds it moves smoothly
 * with their mix, while a median jumps from one to the other. */
double window_centre(const double *values, size_t n);

/* Puts values on a scale where equal ratios are equal distances: logs, or with a zero or a negative value among them
 * a curve that is straight near zero and like a log far from it. */
void window_to_logs(const double *values, size_t n, double *logs);

/* The standard deviation that the differences between neighbours imply. Steps and spikes barely move it. */
double window_noise(const double *values, size_t n);
