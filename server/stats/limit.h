/* Holds new values against a limit drawn from a Past. Values are logs, turned so that greater is worse. libm only. */
#pragma once
#include "stats/gate_figure.h"

typedef enum { WORSE = 1, BETTER = -1 } Direction;

/* How wide a limit is. */
typedef struct {
    double margin;     /* added to the noise, for hosts that the history has not met */
    double smallest;   /* no smaller change counts */
    double widening;   /* of the noise */
    bool rare;         /* a repeat cannot clear a bad host, so allow for the rare ones too */
    bool spiky;        /* single runs may go far, but seldom equally far twice */
    bool exact;        /* one run is proof if the past never varied */
    bool against_last; /* the newest point is the level */
} LimitRule;

/* How far the new values went in one direction. */
typedef struct {
    double level;         /* that they were held against; not turned by the direction */
    double distance;      /* of the repeat that went least far */
    double noise, margin; /* the limit is noise times a correction, plus margin */
    double least;         /* whatever the limit, the distance must pass this */
    double sure;          /* one run that passes this is beyond doubt */
    bool well_known;      /* a whole suite bears out the noise, so the margin and a correction need not add in full */
    bool repeated;
} Excess;

typedef enum { EVIDENCE_NONE, EVIDENCE_SUSPECT, EVIDENCE_PROOF } Evidence;

/* `now` holds 1 to GATE_MOST_REPEATS values. */
Excess excess_measure(const Past *past, const double *now, size_t count, Direction direction, const LimitRule *rule);

/* `correction` is 1 for a benchmark on its own, and more for one of many. */
double excess_limit(const Excess *excess, double correction);
Evidence excess_evidence(const Excess *excess, double correction);
