/* What a recording shows: typical calls, slow calls, and the difference between two builds. No I/O. */
#pragma once
#include "core/profile/functions.h"
#include "profile/recording.h"

/* Owns every pointer. Times are in ns a call, and the lists are of FunctionCost by falling function_change. */
typedef struct {
    size_t calls, samples;
    Stacks *typical; /* adds up to the median */
    GArray *typical_functions;
    size_t slow_calls;
    Stacks *tail;           /* adds up to their mean; NULL where the slowest calls are too few, or hardly slower */
    GArray *tail_functions; /* those whose excess stands out from the noise */
} Findings;

Findings findings_of(const Recording *recording);
void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

#define MOST_ROUNDS 8

/* One of two builds that alternated. Round r is its calls from ends[r - 1], or 0, to before ends[r]. */
typedef struct {
    Recording *recording;
    size_t ends[MOST_ROUNDS];
} Rounds;

/* The functions whose mean time a call differs by more than the scatter of 2 or more rounds and of sampling explains.
 * The caller frees the array of FunctionCost. */
GArray *findings_changed(const Rounds *base, const Rounds *head, size_t rounds);

/* The same for two profiles whose noise is not known, as one that was stored: only large changes count. */
GArray *findings_changed_roughly(const Stacks *before, const Stacks *after);
