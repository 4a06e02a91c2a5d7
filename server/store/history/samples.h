/* Counting and removing the samples of a stored run, one row of `chunks` at a time. Results keep their ids.
 * A profile goes whenever its samples do. */
#pragma once
#include "store/codec/chunk.h"
#include "store/db/db.h"

typedef struct {
    int64_t results, samples, profiles;
} SampleCount;

/* What a run would lose if each of its results kept only `keep`. */
SampleCount samples_count(Db *db, int64_t project, int64_t run, Keep keep);

/* Leaves each result only its summary, unless its samples take less room. The project is locked. */
void samples_drop(Db *db, int64_t project, int64_t run);

/* Erases the results that were stored under any of `series` (int64_t), and returns whether the run has others. The
 * project is locked. */
bool samples_erase(Db *db, int64_t project, int64_t run, const GArray *series);

/* Files the run's results under these series: one for each, and 0 for one that was deleted. */
void samples_set_series(Db *db, int64_t project, int64_t run, const int64_t *series);

/* Removes the run's chunks. Call it while the run has its row. */
void samples_delete(Db *db, int64_t project, int64_t run);
