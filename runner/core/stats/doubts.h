/* Finds the reasons to doubt a result. libm only, no shared state. */
#pragma once
#include "core/stats/summary.h"

/* The Doubt bits that the samples' order and shape give, and the runner's conditions, which may be NULL. */
unsigned doubts_find(const double *samples, const double *sorted, size_t n, const Conditions *conditions);

/* Whether the slowest few of n ascending times, in ns, hold much of their sum. */
bool has_stalls(const double *sorted, size_t n);

/* Whether they also stand far apart from all other calls, as no smooth tail does. */
bool has_plain_stalls(const double *sorted, size_t n);

/* The step of the clock on whose ticks n ascending samples fall, or 0 if they show none. */
double tick_shown(const double *sorted, size_t n);

/* Whether warm-up can end, given all n warm-up calls so far in order: their second half no longer falls.
 * False below 48 calls. Takes constant time; ask each time n has grown by about half. */
bool warmup_is_steady(const double *samples, size_t n);
