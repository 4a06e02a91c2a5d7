/* Markers: the places in a history where something other than noise happened. */
#pragma once
#include "store/history/runs.h"

/* Writes the array "markers", oldest first within each kind. */
void markers_encode(Db *db, JsonWriter *out, HistoryKey history, const Series *series);

/* What differs between the runs of two points, after points_add_runs: a short list of {name, before, after}. The caller
 * frees it. */
cJSON *points_differences(Db *db, int64_t project, const Point *before, const Point *after);
