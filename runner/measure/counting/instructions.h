/* Counts the instructions of one case: one call in each of a few fresh processes, under Valgrind. */
#pragma once
#include "measure/session.h"

/* Fails, saying what to install, unless counting can work here. */
bool instructions_check(GError **error);

/* Adds a result, with its counts by function as its profile, to the run of each of one or two measurements. On failure
 * it adds none. */
bool instructions_measure(Measurement *measurements, int sides, GError **error);
