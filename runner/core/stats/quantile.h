/* Order statistics. libm only, no shared state. */
#pragma once
#include <stddef.h>

#define NORMAL_95 1.959964 /* standard deviations to each side that hold 95% */

/* A figure with its distribution-free 95% interval, in the samples' unit. What the data cannot give is NAN. */
typedef struct {
    double value, low, high;
} Estimate;

/* Sorts finite values in place, ascending. */
void sort_values(double *values, size_t n);

/* The same into `sorted`, which has room for n values. */
void sort_into(double *sorted, const double *values, size_t n);

/* Quantile q (0 to 1) of n >= 1 ascending values, by linear interpolation as numpy.percentile does. */
double quantile_sorted(const double *sorted, size_t n, double q);

/* The same with its interval. */
Estimate quantile_estimate(const double *sorted, size_t n, double q);

/* The ranks, from 1, of the samples that bound that interval. A low of 0, or a high above n, is a bound that they
 * cannot give. Takes a short time for any n, since it is off by a rank at most where n is large. */
typedef struct {
    size_t low, high;
} IntervalRanks;
IntervalRanks quantile_ranks_quickly(size_t n, double q);

/* The fewest samples that give quantile q (0 < q < 1) an upper bound: 368 for 0.99. */
size_t quantile_samples_needed(double q);

/* The median of n >= 1 finite values, which it sorts. */
double median_of(double *values, size_t n);
