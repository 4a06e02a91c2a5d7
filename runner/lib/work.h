/* The loops that time C calls. libc only. */
#pragma once
#include "lib/pacer.h"

/* Runs the optional setup, and waits for whatever it started. */
void work_set_up(const TailmarkWork *work);
void work_time(const TailmarkWork *work, const Batch *batch);
/* Validates every call. */
void work_pace(const TailmarkWork *work, Pacer *pacer);
