/* Calls under load: on a schedule, several in flight, or both, with every call validated and failures counted. This is
 * the CLI's side of lib/pacer.h. */
#pragma once
#include "core/model/run.h"
#include "measure/host/observation.h"
#include "measure/worker.h"

typedef struct Load Load;

/* `rate` is in calls a second, or 0 for each call as soon as a worker is free. */
Load *load_new(double rate, GError **error);
void load_free(Load *load);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Load, load_free)

/* The file that its workers must be started with. */
int load_schedule(const Load *load);

/* Shares `count` calls among the workers, and appends to `samples` the time from when each was due to its end, failed
 * or not. Without `causes` they are warm-up, and count for nothing. */
bool load_take(Load *load, const GPtrArray *workers, int count, GArray *samples, Causes *causes,
               Observation *observation, GError **error);

/* Forgets the calls so far. */
void load_start_again(Load *load);

/* Completes a result that has the samples, all their causes and their process starts: leaves failed calls out, and adds
 * their count and how well the schedule was kept. If every call failed, it leaves no samples. */
void load_apply(const Load *load, Result *result);

/* How many calls failed and why the first did, or NULL if none. The caller frees it. */
char *load_describe_failures(const Load *load);
