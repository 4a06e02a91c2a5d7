/* Budgets: does a percentile stay within a deadline? libm only, no shared state. */
#pragma once
#include "core/stats/frames.h"
#include "core/stats/summary.h"

/* Exactly one of `limit` and `fps` is set. A frame rate that 1% of frames may miss has percentile 99. */
typedef struct {
    double percentile; /* above 0 and below 100; 0 means that there is no budget */
    double limit;      /* for one call, in the result's unit */
    double fps;
    bool of_failures; /* the limit is the percentage of calls that may fail, and may be 0 */
} Budget;

static inline Budget budget_of_failures(double percent)
{
    return (Budget){50, percent, .of_failures = true};
}

typedef enum { BUDGET_MET, BUDGET_MISSED, BUDGET_UNPROVEN } BudgetVerdict;

typedef struct {
    BudgetVerdict verdict;
    double deadline;       /* for one call */
    Estimate estimate;     /* of the budget's percentile */
    double fps;            /* at that percentile, for times in ns */
    bool disturbed;        /* unproven, since only other processes' time breaks the deadline */
    LateFrames late;       /* for a frame rate, and paced calls with too few stalls to decide */
    bool lacks_percentile; /* the result gives only others */
} BudgetOutcome;

/* What a budget is held against. */
typedef struct {
    const double *sorted; /* ascending */
    size_t n;
    SampleKind kind;
    int frames;
    bool is_time;
    double clock_step;            /* as the conditions state it, or 0 */
    const double *undisturbed;    /* the same n without other processes' time, ascending; NULL if they took none */
    const CallsInOrder *in_order; /* the same result by result, if they are single calls, all paced or none */
    size_t result_count;
} BudgetSamples;

/* Every budget's verdict comes from here. The interval decides, by at least a tick of the clock; batch means never
 * prove a tail, and a miss must show in the undisturbed samples too. A frame rate must also hold for the frames
 * that wait behind a stall. Paced calls that queued count as evidence by their stalls. */
BudgetOutcome budget_judge(const Budget *budget, BudgetSamples samples);

/* The same where there are no samples, and `proof` holds the bounds of the budget's percentile. */
BudgetOutcome budget_judge_bounds(const Budget *budget, BudgetSamples like, Estimate shown, Estimate proof);

/* Missed is worse than unproven, and that than met. Of two alike, the one that uses more of its deadline is worse. */
bool budget_is_worse(const BudgetOutcome *outcome, const BudgetOutcome *than);

/* "met", "missed" or "unproven". */
const char *budget_verdict_name(BudgetVerdict verdict);
