/* Refuses to measure a workload that something would distort. A cause is a phrase that can follow "under". */
#pragma once
#include "core/json/reader.h"
#include "measure/sampling/plan.h"

/* The cause in the worker that sent `reply`, which the result may borrow from; or NULL. */
const char *refusal_cause_in_worker(const cJSON *reply);

/* The cause that a command's words show, such as valgrind before the program; or NULL. */
const char *refusal_cause_in_command(char *const *argv);

/* Whether the plan measures anything, and does not override refusals. */
bool refusal_applies(const Plan *plan);

/* Fails if there is a cause and refusals apply. */
bool refusal_check(const Plan *plan, const char *cause, GError **error);
