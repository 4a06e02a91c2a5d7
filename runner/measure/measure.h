/* Measures the cases of a suite, one after another, into a run. */
#pragma once
#include "core/model/run.h"
#include "measure/suite/suite.h"

/* A run with the suite's name and version, this machine's facts, and no results. */
Run *measure_new_run(const Suite *suite, const Plan *plan);

/* One side of a measurement. */
typedef struct {
    const Suite *suite;
    const Case *one;
    Run *run;
} Side;

/* Measures one case as the plan says, or two in pairs, and adds the same number of results to each side's run.
 * A case that fails becomes a result with an error. Fails on Ctrl-C, and when a lone command does. */
bool measure_case(const Side *sides, int count, const Plan *plan, GError **error);

/* Adds a result that names the case, and has no outcome. */
void measure_name_case(const Side *side, const Plan *plan);
