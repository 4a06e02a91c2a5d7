/* Steps in a history of one figure. libm only, no shared state. docs/changes.md explains the method. */
#pragma once
#include "stats/noise.h"
#include <stdbool.h>
#include <stddef.h>

#define STEPS_WINDOW 256 /* the most values that one call looks at; longer histories are read in windows */
#define STEPS_SHORTEST 3 /* values at a new level before it counts as one */
#define STEPS_MOST (STEPS_WINDOW / STEPS_SHORTEST)

typedef struct {
    size_t at;            /* index of the first value at the new level */
    double before, after; /* the two levels, in the values' unit */
    size_t suite_at;      /* index of the whole suite's step that this is a part of, or 0 */
} Step;

typedef struct {
    size_t count;
    Step steps[STEPS_MOST]; /* in order */
} Steps;

/* Finds the steps in n <= STEPS_WINDOW finite values of any sign. A step between levels that differ by less than the
 * share `smallest` (above 0) is left out. `caution` is 0, or the natural log of how much surer a step has to be. */
void steps_find(const double *values, size_t n, double smallest, double caution, Steps *found);

/* The same for positive `values` that came from `measured` ones by taking noise out. A step counts only if those bear
 * it out, unless they are NULL. */
void steps_find_borne_out(const double *values, const double *measured, size_t n, double smallest, double caution,
                          Steps *found);

/* Whether the larger of two levels exceeds the other by at least the share `smallest`. */
bool levels_differ(double one, double other, double smallest);
