/* Makes the Summary of a result. libm only, no shared state. */
#pragma once
#include "core/stats/summary.h"

/* Summarises n >= 1 finite samples, given in the order taken. `conditions` may be NULL.
 * `sorted` has room for n values and receives them in ascending order. */
Summary summary_of_samples(const double *samples, size_t n, SampleKind kind, const Conditions *conditions,
                           double *sorted);

/* A bare value, served as p50. With NAN it is the summary of a failed result. */
Summary summary_of_value(double value);

/* Notes the step that the conditions state, which may be NULL. It says nothing of means over many calls. */
void summary_state_tick(Summary *summary, const Conditions *conditions);
