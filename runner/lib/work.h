/* The one loop that times C calls. libc only. */
#pragma once
#include "lib/clock.h"

/* Runs the optional setup, and waits for whatever it started. */
void work_set_up(const TailmarkWork *work);
void work_time(const TailmarkWork *work, const Batch *batch);
