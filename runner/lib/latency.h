/* The inside of a TailmarkLatency, for the library's own files. */
#pragma once
#include "core/stats/budget.h"
#include "core/stats/policy.h"
#include "tailmark.h"

struct TailmarkLatency {
    double *samples, *sorted;
    double *undisturbed; /* ascending; NULL unless a call was preempted */
    Causes causes;
    int frames, warmup;
    Conditions conditions;
    Summary summary;
    const char *instrumentation;
    char description[768];
};

TailmarkStatus latency_check_counts(int frames, int warmup, int repeats);

/* Summarises the `count` samples and their causes. On failure it frees the Latency, and sets *latency to NULL. */
TailmarkStatus latency_summarise(TailmarkLatency **latency, size_t count);

/* Converts a public budget, and says whether it is valid. */
bool budget_from_public(const TailmarkBudget *given, Budget *budget);
