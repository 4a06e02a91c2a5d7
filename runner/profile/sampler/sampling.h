/* Takes one sample after another, by the wall clock, of a thread that runs or waits. */
#pragma once
#include "core/base/error.h"
#include "profile/sampler/tracing.h"
#include "profile/sampler_files.h"

/* Samples whenever the control says so until the worker has ended, and then writes the files in `folder`. */
bool sampling_carry_out(Tracing *tracing, SamplerControl *control, const char *folder, GError **error);
