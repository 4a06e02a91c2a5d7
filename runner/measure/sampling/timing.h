/* Carries out the sampling plan for one case: alone, or in pairs against another. */
#pragma once
#include "measure/session.h"

#define MOST_SIDES 2

/* Times one measurement, or two interleaved, and adds a result to the run of each. On failure it adds none.
 * The last measurement's plan and case decide the sampling. */
bool timing_measure(Measurement *measurements, int sides, GError **error);

/* The budgets on time, or on memory, that apply to a measurement: the flags' if they give any, else the case's. */
Budgets measurement_budgets(const Measurement *measurement, bool is_size);
