/* Compares two workloads from samples taken in pairs, in random order. libm only, no shared state. */
#pragma once
#include "core/stats/quantile.h"

typedef enum { PAIRED_SAME, PAIRED_SLOWER, PAIRED_FASTER, PAIRED_INCONCLUSIVE } PairedVerdict;

typedef struct {
    PairedVerdict verdict; /* B against A */
    Estimate ratio;        /* B over A; all NAN when there are too few pairs for this quantile */
} Paired;

/* Compares quantile q (0.5 for the median) of n pairs (a[i], b[i]). `smallest` is the smallest change of interest,
 * such as 0.02: an interval within it is PAIRED_SAME. The same input always gives the same answer. */
Paired paired_compare(const double *a, const double *b, size_t n, double q, double smallest);

/* "same", "slower", "faster" or "inconclusive". */
const char *paired_verdict_name(PairedVerdict verdict);
