/* Dates in the future cannot be true, and would keep a result the newest for ever. */
#pragma once
#include "core/model/run.h"
#include "store/history/points.h"

/* `time`, or the present if that is plainly in the future. */
int64_t time_believed(int64_t time);

/* The position that a run asks for, where `place` has all but that: the time of its commit if it `follows_commit`, else
 * its own. One with a date in the future comes just after the runs that reached the branch before it. */
int64_t position_wanted(Db *db, const RunPlace *place, const Run *run, bool follows_commit);

/* Dates and places afresh the stored runs that lie in the future. The project is locked. */
void dates_review(Db *db, int64_t project);
