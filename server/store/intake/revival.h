/* Which results bring a benchmark back from the archive. */
#pragma once
#include "store/history/points.h"
#include "store/history/series.h"

/* Revives those of a run's series that it is news of. A series that it has created otherwise, on another CPU model or
 * with another version, joins the rest of its benchmark in the archive. Call it after series_resolve, before the run is
 * stored. The project is locked. */
void revival_settle(Db *db, const RunPlace *run, const Arrival *arrival, const int64_t *series, size_t count);
