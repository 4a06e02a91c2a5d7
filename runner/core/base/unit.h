/* Known units, and conversion to the stored ones. */
#pragma once
#include <stdbool.h>

typedef struct {
    const char *stored; /* "ns" or "bytes" */
    double factor;
} Unit;

/* Finds a unit of time ("ms", "µs", "Seconds") or size ("KiB", "MB"). NULL for any other. */
const Unit *unit_find(const char *name);

/* False for NULL. */
bool unit_is_time(const Unit *unit);

/* Converts to the stored unit, so that a short decimal stays one: 1.04 ms is exactly 1040000 ns. */
double unit_convert(const Unit *unit, double value);
