/* Calls that failed. A result counts them, and their share becomes a series of its own beside the result's, so that it
 * is stored, charted, gated and budgeted as any other is. */
#pragma once
#include "core/model/run.h"

/* The share of a result that counts failures, with its budgets on them; else NULL. The caller frees it. */
Result *result_failure_share(const Result *result);

/* Appends each share that the run, or each of the runs, lacks. Documents leave these out again. */
void run_add_failure_shares(Run *run);
void runs_add_failure_shares(const GPtrArray *runs);

/* Keeps the times of the calls that succeeded, and those of failed calls that were slower than their p99: so neither
 * quick errors nor time-outs flatter a percentile. Gives how many are kept, which is 0 if all failed. `causes` may be
 * NULL. On return, `failed` marks the calls that were left out. */
size_t failures_leave_out(double *samples, bool *failed, size_t n, Causes *causes);

/* Reads and writes a result's "failed_calls" and "total_calls". Read them once it has its samples. */
bool failures_decode(cJSON *object, Result *result, GError **error);
void failures_encode(JsonWriter *out, Failures failures);
