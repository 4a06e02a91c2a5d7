/* The percentiles that the gate judges and in which changes are looked for. */
#pragma once
#include <stddef.h>

/* Changes are stored with these numbers. */
typedef enum { STATISTIC_P50, STATISTIC_P95, STATISTIC_P99, STATISTIC_COUNT } Statistic;

/* Ends with NULL. */
static const char *const statistic_names[STATISTIC_COUNT + 1] = {"p50", "p95", "p99", NULL};
