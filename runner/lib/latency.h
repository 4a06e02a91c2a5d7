/* The inside of a TailmarkLatency, for the library's own files. */
#pragma once
#include "core/stats/budget.h"
#include "core/stats/policy.h"
#include "tailmark.h"

struct TailmarkLatency {
    double *samples, *sorted;
    int frames, warmup;
    Conditions conditions;
    Summary summary;
    const char *instrumentation;
    char description[512];
};

TailmarkStatus latency_check_counts(int frames, int warmup, int repeats);

/* Converts a public budget, and says whether it is valid. */
bool budget_from_public(const TailmarkBudget *given, Budget *budget);
