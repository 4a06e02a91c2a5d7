/* Finds where a figure changed along a line of commits, from noisy comparisons. It runs nothing itself. */
#pragma once
#include "core/stats/quantile.h"
#include <stdbool.h>

typedef enum { PROBE_MEASURED, PROBE_UNUSABLE, PROBE_STOP } ProbeOutcome;

typedef struct {
    size_t count;  /* of commits, at least 2: number 0 is the good one, and the last is the bad one */
    int direction; /* 1 to look for a rise, -1 for a fall; read after the first probe, which may set it */
    /* Measures commit `to` over commit `from` afresh, with `effort` times the usual number of pairs. */
    ProbeOutcome (*probe)(void *context, size_t from, size_t to, int effort, Estimate *ratio);
    void *context;
    const char *unit; /* of the figure, or NULL for a time; read as `direction` is */
} Bisection;

typedef enum {
    BISECTION_COMMIT,       /* `to` is the first changed commit */
    BISECTION_RANGE,        /* it is after `from`, and no later than `to` */
    BISECTION_NO_CHANGE,    /* the ends are the same, or differ the other way */
    BISECTION_INCONCLUSIVE, /* the ends cannot be told apart */
    BISECTION_STOPPED,      /* by the probe, or because an end is unusable */
} BisectionVerdict;

typedef struct {
    BisectionVerdict verdict;
    size_t from, to;
    Estimate step;  /* `to` over `from` */
    Estimate whole; /* the bad commit over the good one */
} BisectionOutcome;

BisectionOutcome bisection_run(const Bisection *bisection);

/* The middle of the longest stretch of commits in [from, to) that are not `visited`; `to` when there is none. */
size_t widest_gap_middle(const bool *visited, size_t from, size_t to);
