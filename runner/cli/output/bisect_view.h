/* The answer of `tailmark bisect`, for people and for programs. */
#pragma once
#include "core/model/run.h"
#include "history/bisection.h"
#include "history/line.h"

typedef struct {
    BisectionOutcome outcome;
    const Line *line;
    const Result *benchmark;
    const char *statistic;
    bool seeks_improvement;
    const bool *unusable;   /* for each commit, whether it did not build or run */
    const cJSON *functions; /* as top_functions gives them, or NULL */
} BisectAnswer;

void bisect_show(const BisectAnswer *answer);
void bisect_show_json(const BisectAnswer *answer);

/* "+10.2% (+8.9% to +11.4%)". The caller frees it. */
char *ratio_with_interval(Estimate ratio);
