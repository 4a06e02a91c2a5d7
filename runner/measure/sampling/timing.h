/* Carries out the sampling plan for one case: alone, or in pairs against another. */
#pragma once
#include "measure/session.h"

#define MOST_SIDES 2
#define SMALLEST_PAIRED_CHANGE 0.02

/* Times one subject, or two interleaved, and adds a result to the run of each. On failure it adds none.
 * The last subject's plan and case decide the sampling. */
bool timing_measure(Subject *subjects, int sides, GError **error);

/* The budgets on time, or on memory, that apply to a subject: the flags' if they give any, else the case's. */
Budgets subject_budgets(const Subject *subject, bool is_size);
