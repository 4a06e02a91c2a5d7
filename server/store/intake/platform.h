/* The runtime and the operating system that a run names, without their patch releases. */
#pragma once
#include "core/model/run.h"

typedef enum { PLATFORM_RUNTIME, PLATFORM_SYSTEM, PLATFORM_PARTS } PlatformPart;

typedef struct {
    char *parts[PLATFORM_PARTS]; /* such as "Python 3.12" and "Ubuntu 24.04"; NULL where the run does not say */
} Platform;

/* Reads what run_surroundings gives. */
Platform platform_of(const cJSON *surroundings);
void platform_clear(Platform *platform);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Platform, platform_clear)

/* A bit for each part that both name, and name differently. */
unsigned platform_differences(const Platform *one, const Platform *other);

/* Whether each of those parts in which they differ is an earlier version in `one` of what it is in `other`. */
bool platform_precedes(const Platform *one, const Platform *other, unsigned parts);
