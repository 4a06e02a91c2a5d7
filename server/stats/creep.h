/* Slow creep: a steady drift that no single commit explains. libm only, no shared state. */
#pragma once
#include "stats/steps.h"

typedef struct {
    size_t since; /* index of the first value of the drift, which lasts to the newest */
    double ratio; /* of the level now to the level then, leaving out the steps between */
} Creep;

/* Looks for creep of at least the share `smallest` at the end of n <= STEPS_WINDOW values, in which steps_find found
 * `steps`. False when there is none, and for a history with a value at or below zero. */
bool creep_find(const double *values, size_t n, const Steps *steps, double smallest, Creep *creep);
