/* Profiles a command or a suite's cases, alone or against another build. It is a pass of its own, and times nothing. */
#pragma once
#include "measure/workload.h"
#include "profile/findings.h"

/* A workload and its command. */
typedef struct {
    Workload workload;
    char **argv;
} Program;

typedef struct {
    Result *names; /* with an error if it could not be profiled; the rest is then empty */
    Findings found;
    GArray *changed; /* of FunctionCost; NULL with no base */
} Profiled;

void profiled_free(Profiled *profiled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profiled, profiled_free)

/* Gives an array that frees its Profiled, one for each selected case. `base` may be NULL. The head's --warmup,
 * --repeats and --max-time apply to each case. */
GPtrArray *profiling_run(const Program *base, const Program *head, GError **error);

/* Profiles the cases that gave some results, one after another, and gives a Profiled or NULL for each. `limit` is in ns
 * for all together, or INFINITY. What fails or finds no time is said in a note. */
GPtrArray *profiling_follow_up(const Program *base, const Program *head, const GPtrArray *results, double limit);

/* Whether a profile could say where the result's figure comes from. */
bool profiling_suits(const Result *result);
