/* What stacks come to for each function, and how two sets of them differ: the one answer for CLI, REST and page. */
#pragma once
#include "core/profile/stacks.h"

typedef struct {
    char *function;
    double own, total;               /* in the function itself; and with all that it calls, recursion counted once */
    double own_before, total_before; /* the same on the other side of a difference; else 0 */
} FunctionCost;

static inline double function_change(const FunctionCost *cost)
{
    return cost->own - cost->own_before;
}

/* The least difference between two of a function's weights that is worth listing, in calls of which the lighter
 * weighs `call`. */
double smallest_function_change(double before, double after, double call);

/* Whether sampling may explain that difference, where the noise is not known, as with profiles that were stored. */
bool may_be_noise(double before, double after, double call);

/* An array of FunctionCost for every function of either side, by falling function_change and then by name. With
 * `before` NULL, that is by falling own weight. With typical calls before and slow calls after, it is what slow calls
 * do that typical ones do not. The caller frees it with g_array_unref, which frees the names too. */
GArray *stacks_functions(const Stacks *after, const Stacks *before);

/* A box of a flame graph: all the stacks that begin with the same functions. */
typedef struct {
    FunctionCost cost;
    int depth; /* 0 for an outermost function */
} Frame;

/* An array of Frame for both sides together, each before its callees. `before` may be NULL. Freed as above. */
GArray *stacks_frames(const Stacks *after, const Stacks *before);
