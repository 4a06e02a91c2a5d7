/* The causes of a result's slow calls, and what is kept of them in a summary, as a run document has them. */
#pragma once
#include "core/model/run.h"

/* Reads the member "slow_calls" of `object`, if it has one, for n samples. The caller frees causes->calls. */
bool slow_calls_decode(cJSON *object, size_t n, Causes *causes, GError **error);

/* What a summary knows of causes, as members of an open object: tail_causes, tail_gc, tail_faults and, for each
 * percentile, p99_preempted and the like. Those that are not known are null. */
void summary_causes_encode(JsonWriter *out, const Summary *summary);
bool summary_causes_decode(cJSON *object, Summary *summary, GError **error);
