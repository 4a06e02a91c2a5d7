/* One case in one process under the sampler. */
#pragma once
#include "measure/session.h"
#include "profile/recording.h"

/* Fails with what to install or change, where this system cannot profile. */
bool recorder_check_system(GError **error);

typedef struct Recorder Recorder;

/* Starts the process and runs the factory. Borrows what the measurement points to. */
Recorder *recorder_start(const Measurement *measurement, GError **error);

/* Makes `discarded` calls, and then `count` that are recorded. */
bool recorder_call(Recorder *recorder, int discarded, int count, GError **error);
/* Makes `count` calls that are not. */
bool recorder_warm_up(Recorder *recorder, int count, GError **error);

/* How many stack samples have been taken, inside calls or not. */
double recorder_samples(const Recorder *recorder);

/* Validates the last output, lets the process end, and appends its calls. */
bool recorder_finish(Recorder *recorder, Recording *recording, GError **error);

void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)
