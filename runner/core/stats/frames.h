/* How many frames of a stream would be late, given the times of calls that were made back to back. A call that
 * overruns its period delays those behind it until the backlog is worked off. Calls that were paced show those delays
 * themselves, and only their stalls need finding. libm only, no shared state. */
#pragma once
#include "core/stats/causes.h"
#include "core/stats/summary.h"

/* One result's single calls, in the order taken. */
typedef struct {
    const double *samples;
    size_t n;
    const Causes *causes;         /* what other processes took delays no frame */
    const double *process_starts; /* the first sample of each further process, ascending; no backlog passes one */
    size_t process_start_count;
    Pacing pacing; /* its rate is 0 for calls that were made back to back */
} CallsInOrder;

typedef struct {
    Estimate share; /* of all frames, with a 95% interval that rests on the number of stalls */
    size_t stalls;  /* calls that overran the period by themselves */
    bool spreads;   /* some stall made another call late */
    bool is_paced;  /* the calls were late in fact */
} LateFrames;

/* `period` is the time from one call's frames to the next's, or a paced call's deadline, and `typical` a typical call's
 * time. */
LateFrames late_frames(const CallsInOrder *results, size_t count, double period, double typical);
