/* Steps in the median and the tails of one history, as one list. libm only, no shared state. */
#pragma once
#include "core/stats/statistic.h"
#include "stats/suite_steps.h"

/* Up to STEPS_WINDOW results in order. A tail that a result's samples do not support is NAN. */
typedef struct {
    size_t n;
    const double *values[STATISTIC_COUNT];
    const double *suite_shifts; /* these two as in SuiteHistory */
    SuiteSplit *split;
} Percentiles;

/* Fills found[s] for each statistic. A shift of the whole distribution is a step of p50 alone. A tail has a step only
 * where it moved apart from the median, and p95 only where p99 has none. `smallest` and `caution` are steps_find's. */
void shifts_find(const Percentiles *history, double smallest, double caution, Steps found[STATISTIC_COUNT]);
