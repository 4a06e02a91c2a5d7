/* Decides which function a sample's time is charged to. */
#pragma once
#include "profile/sampler/unwinding.h"

/* Appends the trace as a folded stack that begins inside the timed call, and ends with the function to charge: the
 * innermost that is no part of a runtime, or for a thread that waits the innermost of the user's own. */
void charging_fold(GString *out, const Trace *trace, bool waits);
