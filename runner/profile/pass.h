/* The profiling pass over one case, or over two builds of it, alternating: how many calls, in how many processes. */
#pragma once
#include "measure/measure.h"
#include "profile/findings.h"

/* Times are in ns, for all sides together. */
typedef struct {
    double max_time;
    int calls;  /* of each side; 0 for as many as the time allows */
    int warmup; /* calls; PLAN_AUTO for the usual number, as far as the time allows */
} PassLimits;

#define PASS_USUAL_MAX_TIME_NS 7e9

/* Fills *found for the last side, and with two sides *changed. The sides' runs receive only what was loaded. */
bool pass_carry_out(const Side *sides, int count, const Plan *plan, PassLimits limits, Findings *found,
                    GArray **changed, GError **error);
