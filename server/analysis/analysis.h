/* Keeps changes, standings and alerts up to date with history. */
#pragma once
#include "jobs.h"

/* Analyses whatever was queued before the call. Safe on any thread, and on several servers at once. */
bool analysis_catch_up(Store *store, int64_t project, GError **error);

/* Does the same in the background, and tells of series that have gone silent. */
extern const Job analysis_job;
