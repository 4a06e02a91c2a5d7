/* Two builds measured against each other: call by call, or for a harness invocation by invocation. */
#pragma once
#include "history/paired_verdict.h"
#include "history/recipe.h"

typedef struct {
    int usual_pairs;  /* of calls, unless --repeats is given; 0 for the default of what is measured */
    int effort;       /* how many times that number to take */
    GStrv labels;     /* borrowed: the only cases of a suite to measure; NULL for the recipe's selection */
    int fewest_pairs; /* for the gate: even if --repeats asks for fewer; times then get more while that could decide */
    bool quiet;       /* the notes have been shown before */
} PairingPlan;

/* Gives at least one Pairing, in an array that frees them. */
GPtrArray *builds_compare(const Build *base, const Build *head, const PairingPlan *plan, GError **error);

/* The pairing of the same benchmark as `like`, or NULL. */
Pairing *pairing_find(const GPtrArray *pairings, const Result *like);
