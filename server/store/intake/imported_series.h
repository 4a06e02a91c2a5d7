/* Joins history that was imported from another tool to the results that carry on from it. Old files seldom know a
 * benchmark's parameters, and are imported on one machine and continued on another; both would split the chart.
 * The column series.moved_in marks the imported series. */
#pragma once
#include "store/history/series.h"

/* Call it after series_resolve, and before any point is stored. `ids` holds the series of each result, and is corrected
 * where a new series turns out to be an old one. Only what a tracked branch has measured carries imported history on.
 */
void imported_series_join(Db *db, int64_t project, const Run *run, const Arrival *arrival, int64_t *ids);
