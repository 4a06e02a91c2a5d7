/* Calls that are known only by some of their percentiles, or by a histogram. libm only, no shared state. */
#pragma once
#include "core/stats/summary.h"

typedef struct {
    double percentile; /* 0 is the fastest call, and 100 the slowest */
    double value;
} GivenPercentile;

typedef struct {
    double low, high; /* its calls lie between these, or on them */
    size_t up_to;     /* the calls in this bucket and in all before it */
} Bucket;

/* At most one of the two lists is set, and its owner frees it. Either is ascending, and no bucket is empty. */
typedef struct {
    GivenPercentile *percentiles;
    Bucket *buckets;
    size_t length;        /* of that list; 0 if there is none */
    size_t count;         /* of the calls; 0 if percentiles came without it */
    bool includes_failed; /* the times of failed calls are mixed in */
} Given;

static inline size_t bucket_calls(const Given *given, size_t index)
{
    return given->buckets[index].up_to - (index ? given->buckets[index - 1].up_to : 0);
}

/* A percentile (0 to 100) with its interval. All NAN for one that was not given. */
Estimate given_estimate(const Given *given, double percentile);

/* The same, with the bounds that a limit is held against. A percentile that was not given lies between its
 * neighbours. One that has no interval can be too slow as it stands, but needs its count to be fast enough. */
Estimate given_bounds(const Given *given, double percentile);

/* How many of a histogram's calls are below `value`, if each bucket's are spread evenly. */
double given_calls_below(const Given *given, double value);

/* `conditions` may be NULL. */
Summary summary_of_given(const Given *given, const Conditions *conditions, Failures failures);
