/* Makes the Summary of a result. libm only, no shared state. */
#pragma once
#include "core/stats/summary.h"

/* Summarises n >= 1 finite samples, given in the order taken. `conditions` may be NULL.
 * `sorted` has room for n values and receives them in ascending order. */
Summary summary_of_samples(const double *samples, size_t n, SampleKind kind, const Conditions *conditions,
                           double *sorted);

/* A bare value, served as p50. With NAN it is the summary of a failed result. */
Summary summary_of_value(double value);

/* The percentage of calls that failed, served as p50, with Wilson's interval. */
Summary summary_of_failures(Failures failures);

/* Notes the streams and the clock's step. `conditions` may be NULL. A step says nothing of means over many calls. */
void summary_add_conditions(Summary *summary, const Conditions *conditions);

/* Adds what the causes of its calls say to the summary of n samples. `room` holds n values, and if a call was preempted
 * receives the undisturbed samples in ascending order. */
void summary_add_causes(Summary *summary, const Causes *causes, const double *samples, const double *sorted,
                        double *room);

/* p99 without the time that other processes took; NAN where the causes are not known. */
double summary_undisturbed_p99(const Summary *summary);

/* One sentence on where the tail's time went, with no full stop. Empty if that is not known, or there is no tail. */
typedef struct {
    char text[256];
} TailStory;
TailStory summary_tail_story(const Summary *summary);
