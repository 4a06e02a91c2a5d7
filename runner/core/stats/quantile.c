/* Quantiles and their distribution-free intervals. */
#include "core/stats/quantile.h"
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define MISS_EACH_SIDE 0.025
#define NEGLIGIBLE_WEIGHT 1e-18
#define MOST_DECIMAL_SCALE 1000000
#define LARGEST_EXACT_INTEGER 0x1p53
#define CACHED_RANKS 8
#define NEARLY_NORMAL_VARIANCE 100
#define NORMAL_EACH_SIDE 1.96

static bool is_small_integer(double value, double scale)
{
    return fabs(value) * scale < LARGEST_EXACT_INTEGER / 4 && value == (double)(int64_t)value;
}

/* When q is a short decimal and its neighbours are integers, one division gives the double nearest to the exact
 * answer, which prints and packs as the short decimal that it is. */
static bool exact_quantile(const double *sorted, size_t n, double q, double *value)
{
    for (uint64_t scale = 100; scale <= MOST_DECIMAL_SCALE; scale *= 100) {
        uint64_t parts = (uint64_t)(q * scale + 0.5);
        if (fabs(q * scale - parts) > 1e-15 * scale)
            continue;
        size_t below = parts * (n - 1) / scale, rest = parts * (n - 1) % scale;
        double low = sorted[below], high = sorted[below + (rest > 0)];
        if (!is_small_integer(low, scale) || !is_small_integer(high, scale))
            return false;
        *value = (low * scale + (high - low) * rest) / scale;
        return true;
    }
    return false;
}

double quantile_sorted(const double *sorted, size_t n, double q)
{
    if (q <= 0 || q >= 1)
        return sorted[q <= 0 ? 0 : n - 1];
    double exact;
    if (exact_quantile(sorted, n, q, &exact))
        return exact;
    double position = q * (double)(n - 1);
    size_t below = (size_t)position;
    if (below + 1 >= n)
        return sorted[n - 1];
    double low = sorted[below], high = sorted[below + 1], share = position - (double)below, gap = high - low;
    if (isinf(gap))
        return low * (1 - share) + high * share;
    return share < 0.5 ? low + gap * share : high - gap * (1 - share);
}

/* Ranks count from 1. A low rank of 0, or a high one above n, is a bound that the samples cannot give. */
typedef struct {
    size_t n;
    double q;
    size_t low, high;
} Ranks;

/* The chance that k + 1 of n samples lie below the quantile, over the chance that k do. */
static double binomial_step(size_t n, size_t k, double odds)
{
    return odds * (double)(n - k) / (double)(k + 1);
}

/* The count of samples below the quantile is binomial. Walks out from its mode to where it vanishes, then back in
 * until each side holds MISS_EACH_SIDE: about sqrt(n) steps. */
static Ranks find_ranks(size_t n, double q)
{
    double odds = q / (1 - q), total = 1, low_weight = 1, high_weight = 1;
    size_t mode = (size_t)(q * (double)n), low = mode, high = mode;
    for (; low > 0 && low_weight > NEGLIGIBLE_WEIGHT; total += low_weight)
        low_weight /= binomial_step(n, --low, odds);
    for (; high < n && high_weight > NEGLIGIBLE_WEIGHT; total += high_weight)
        high_weight *= binomial_step(n, high++, odds);
    double allowed = MISS_EACH_SIDE * total, outside = low_weight;
    while (outside <= allowed) {
        low_weight *= binomial_step(n, low++, odds);
        outside += low_weight;
    }
    outside = high_weight;
    while (outside <= allowed) {
        high_weight /= binomial_step(n, --high, odds);
        outside += high_weight;
    }
    return (Ranks){n, q, low, high + 1};
}

/* A run's results mostly have one size, so each thread remembers the last few answers. */
static Ranks interval_ranks(size_t n, double q)
{
    static _Thread_local Ranks cache[CACHED_RANKS];
    static _Thread_local unsigned oldest;
    for (size_t i = 0; i < CACHED_RANKS; i++)
        if (cache[i].n == n && cache[i].q == q)
            return cache[i];
    return cache[oldest++ % CACHED_RANKS] = find_ranks(n, q);
}

IntervalRanks quantile_ranks_quickly(size_t n, double q)
{
    double mean = q * (double)n, variance = mean * (1 - q), reach = NORMAL_EACH_SIDE * sqrt(variance);
    if (variance > NEARLY_NORMAL_VARIANCE)
        return (IntervalRanks){(size_t)(mean - reach + 0.5), (size_t)ceil(mean + reach + 0.5)};
    if (q < NEGLIGIBLE_WEIGHT)
        return (IntervalRanks){0, 1};
    Ranks ranks = interval_ranks(n, q);
    return (IntervalRanks){ranks.low, ranks.high};
}

Estimate quantile_estimate(const double *sorted, size_t n, double q)
{
    double value = quantile_sorted(sorted, n, q);
    if (q < NEGLIGIBLE_WEIGHT || q >= 1)
        return (Estimate){value, q >= 1 ? value : NAN, q >= 1 ? NAN : value};
    Ranks ranks = interval_ranks(n, q);
    return (Estimate){value, ranks.low > 0 ? fmin(sorted[ranks.low - 1], value) : NAN,
                      ranks.high <= n ? fmax(sorted[ranks.high - 1], value) : NAN};
}

size_t quantile_samples_needed(double q)
{
    return (size_t)ceil(log(MISS_EACH_SIDE) / log(q));
}

double median_of(double *values, size_t n)
{
    sort_values(values, n);
    return quantile_sorted(values, n, 0.5);
}
