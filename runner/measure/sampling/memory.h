/* Measures the memory of one case: one call in each of a few fresh processes. */
#pragma once
#include "measure/session.h"

#define MEMORY_PAIRS 12 /* of processes, by default: enough for a verdict */

/* Adds the results to the run of each of one or two measurements: peak_rss; for a function rss_rise; and for Python
 * peak_allocated. On failure it adds none. */
bool memory_measure(Measurement *measurements, int sides, GError **error);
