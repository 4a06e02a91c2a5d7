/* Known units, and conversion to the stored ones. */
#pragma once
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *stored; /* "ns" or "bytes" */
    double factor;
} Unit;

/* Finds a unit of time ("ms", "µs", "Seconds") or size ("KiB", "MB"). NULL for any other. */
const Unit *unit_find(const char *name);

/* Of a stored unit, such as a result's. */
static inline bool is_time(const char *unit)
{
    return strcmp(unit, "ns") == 0;
}

/* The metric of `--instructions`, and its unit. */
#define INSTRUCTIONS "instructions"

static inline bool is_instructions(const char *unit)
{
    return strcmp(unit, INSTRUCTIONS) == 0;
}

/* As is_time, of what unit_find gave, which may be NULL. */
static inline bool unit_is_time(const Unit *unit)
{
    return unit && is_time(unit->stored);
}

/* Converts to the stored unit, so that a short decimal stays one: 1.04 ms is exactly 1040000 ns. */
double unit_convert(const Unit *unit, double value);
