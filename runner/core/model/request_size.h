/* How much of a run one request can hold. */
#pragma once
#include "core/model/run.h"

/* The index after the last result, from `first` on, that fits in one request with those before it. A result whose
 * samples do not fit by themselves is an error, and gives 0. Unless counted `exactly`, which is as slow as writing
 * them, samples are taken to be as long as any can be. */
guint request_results_end(Result *const *results, guint count, guint first, bool exactly, GError **error);
