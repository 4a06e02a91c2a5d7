/* The gate's view of benchmarks that ran together. For the gate's own files. */
#pragma once
#include "stats/scaled.h"

/* Judges what each suite among `all` did together, and sets its members' `own` and `suite`. Replaces *worst by the
 * outcome of any suite that did worse. False if memory ran out. */
bool gate_judge_suites(Scaled *all, size_t count, GateOutcome *worst);
