/* Paired comparison where the pairs come from several pairs of processes. libm only, no shared state. */
#pragma once
#include "core/stats/paired.h"

/* As paired_compare, for pairs in `blocks` consecutive stretches of about equal length that may each have a bias of
 * their own. The interval widens to cover the scatter between stretches, and a change must stand out from that too. */
Paired paired_compare_blocks(const double *a, const double *b, size_t n, size_t blocks, double q, double smallest);

/* By how many standard errors the mean of 2 or more blocks must differ from 0 to count as a change. */
double blocks_critical_value(size_t blocks);
