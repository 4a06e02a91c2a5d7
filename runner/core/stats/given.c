/* Reads percentiles and their intervals off a histogram, or off the percentiles that another tool gave. An interval
 * spans the same ranks as that of samples would. */
#include "core/stats/given.h"
#include "core/stats/policy.h"
#include "core/stats/summarise.h"

static const Estimate unknown = {NAN, NAN, NAN};

/* The index of the bucket that holds the call of this rank, counted from 1. */
static size_t bucket_of_rank(const Given *given, size_t rank)
{
    size_t low = 0, high = given->length - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (given->buckets[middle].up_to < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double between(double low, double high, double share)
{
    return low == high ? low : low * (1 - share) + high * share;
}

static double call_of_rank(const Given *given, size_t rank)
{
    size_t index = bucket_of_rank(given, rank);
    const Bucket *bucket = &given->buckets[index];
    return between(bucket->high, bucket->low, ((double)(bucket->up_to - rank) + 0.5) / bucket_calls(given, index));
}

static Estimate histogram_estimate(const Given *given, double q)
{
    if (q <= 0 || q >= 1)
        return (Estimate){q <= 0 ? given->buckets[0].low : given->buckets[given->length - 1].high, NAN, NAN};
    double position = q * (double)(given->count - 1);
    size_t below = (size_t)position + 1, above = below + (below < given->count);
    double value = between(call_of_rank(given, below), call_of_rank(given, above), position - floor(position));
    IntervalRanks ranks = quantile_ranks_quickly(given->count, q);
    return (Estimate){value, ranks.low > 0 ? fmin(given->buckets[bucket_of_rank(given, ranks.low)].low, value) : NAN,
                      ranks.high <= given->count ? fmax(given->buckets[bucket_of_rank(given, ranks.high)].high, value)
                                                 : NAN};
}

double given_calls_below(const Given *given, double value)
{
    size_t low = 0, high = given->length;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (given->buckets[middle].high < value)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == given->length)
        return (double)given->count;
    const Bucket *bucket = &given->buckets[low];
    double share = value > bucket->low ? (value / 2 - bucket->low / 2) / (bucket->high / 2 - bucket->low / 2) : 0;
    return (double)bucket->up_to - (1 - fmin(share, 1)) * (double)bucket_calls(given, low);
}

/* The log of the odds that a call is faster. Against it, the logs of most latencies lie near a straight line. */
static double place_of(const Given *given, double share)
{
    double half_a_call = 0.5 / (double)given->count;
    share = fmin(fmax(share, half_a_call), 1 - half_a_call);
    return log(share / (1 - share));
}

static double place_of_given(const Given *given, size_t index)
{
    return place_of(given, given->percentiles[index].percentile / 100);
}

/* The value at a rank, on the line through the two given percentiles around it, or else the two nearest to it. */
static double value_at_rank(const Given *given, size_t rank)
{
    double place = place_of(given, ((double)rank - 0.5) / (double)given->count);
    size_t low = 1, high = given->length - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (place_of_given(given, middle) < place)
            low = middle + 1;
        else
            high = middle;
    }
    double from = place_of_given(given, low - 1), to = place_of_given(given, low);
    double first = given->percentiles[low - 1].value, second = given->percentiles[low].value;
    if (from == to || first == second)
        return place <= from ? first : second;
    double share = (place - from) / (to - from);
    double value = first > 0 ? first * pow(second / first, share) : between(first, second, share);
    return !isfinite(value) ? NAN : first >= 0 ? fmax(value, 0) : value;
}

static Estimate estimate_of_given(const Given *given, size_t index)
{
    double value = given->percentiles[index].value, q = given->percentiles[index].percentile / 100;
    if (!given->count || given->length < 2 || q <= 0 || q >= 1)
        return (Estimate){value, NAN, NAN};
    IntervalRanks ranks = quantile_ranks_quickly(given->count, q);
    double low = ranks.low > 0 ? value_at_rank(given, ranks.low) : NAN;
    double high = ranks.high <= given->count ? value_at_rank(given, ranks.high) : NAN;
    return (Estimate){value, low > value ? value : low, high < value ? value : high};
}

/* The index of the first given percentile that is not below this one, or the list's length. */
static size_t first_from(const Given *given, double percentile)
{
    size_t index = 0;
    while (index < given->length && given->percentiles[index].percentile < percentile)
        index++;
    return index;
}

Estimate given_estimate(const Given *given, double percentile)
{
    if (given->buckets)
        return histogram_estimate(given, percentile / 100);
    size_t index = first_from(given, percentile);
    bool is_given = index < given->length && given->percentiles[index].percentile == percentile;
    return is_given ? estimate_of_given(given, index) : unknown;
}

static bool can_bound(const Given *given, double q)
{
    return given->count && q < 1 && quantile_ranks_quickly(given->count, q).high <= given->count;
}

Estimate given_bounds(const Given *given, double percentile)
{
    Estimate bounds = given_estimate(given, percentile);
    if (given->buckets)
        return bounds;
    size_t above = first_from(given, percentile), up_to = above + !isnan(bounds.value);
    if (up_to > 0) {
        Estimate lower = estimate_of_given(given, up_to - 1);
        bounds.low = isnan(lower.low) && (!given->count || given->length < 2) ? lower.value : lower.low;
    }
    if (above < given->length && can_bound(given, percentile / 100)) {
        Estimate upper = estimate_of_given(given, above);
        bounds.high = isnan(upper.high) ? upper.value : upper.high;
    }
    return bounds;
}

Summary summary_of_given(const Given *given, const Conditions *conditions, Failures failures)
{
    Summary summary = {
        .n = given->count,
        .kind = given->buckets ? SAMPLE_HISTOGRAM : SAMPLE_PERCENTILES,
        .min = given_estimate(given, 0).value,
        .max = given_estimate(given, 100).value,
        .p50 = given_estimate(given, 50),
        .p95 = given_estimate(given, 95),
        .p99 = given_estimate(given, 99),
    };
    summary_add_conditions(&summary, conditions);
    if (given->includes_failed && (double)failures.failed > MOST_FAILED_MIXED_IN * (double)failures.total)
        summary.doubts |= DOUBT_FAILED_MIXED_IN;
    if (!summary.n)
        summary.doubts |= DOUBT_NO_COUNT;
    if (summary.n && summary.n < P99_FEWEST_SAMPLES)
        summary.doubts |= DOUBT_FEW_SAMPLES;
    if (summary.n && summary.n < samples_to_judge_alone(0.99))
        summary.doubts |= DOUBT_TAIL_UNBOUNDED;
    return summary;
}
