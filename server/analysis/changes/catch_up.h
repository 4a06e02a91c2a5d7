/* Keeps changes, statuses and alerts up to date with history. */
#pragma once
#include "store/store.h"

/* Analyses whatever was queued before the call. Safe on any thread, and on several servers at once. */
bool analysis_catch_up(Store *store, int64_t project, GError **error);

/* Adds to `projects` (int64_t) those that this server has analysed since the last call, and that are not in it yet. */
void analysis_take_recent(GArray *projects);
