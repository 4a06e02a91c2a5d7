/* Judges a percentile's interval against a deadline. */
#include "core/stats/budget.h"
#include <math.h>

#define NS_PER_SECOND 1e9

double budget_deadline(const Budget *budget, int frames)
{
    return budget->fps > 0 ? NS_PER_SECOND * frames / budget->fps : budget->limit;
}

BudgetOutcome budget_judge(const Budget *budget, int frames, const double *sorted, size_t n, SampleKind kind)
{
    double q = budget->percentile / 100;
    BudgetOutcome outcome = {BUDGET_UNPROVEN, budget_deadline(budget, frames), quantile_estimate(sorted, n, q)};
    outcome.fps = outcome.estimate.value > 0 ? NS_PER_SECOND * frames / outcome.estimate.value : NAN;
    Estimate proof = outcome.estimate;
    if (kind == SAMPLE_SUMMARY) {
        outcome.estimate.low = outcome.estimate.high = NAN;
        proof.low = proof.high = proof.value;
    }
    if (kind != SAMPLE_CALL && q > 0.5) {
        /* Means hide slow calls: they can only show that even a typical call is late. */
        proof.low = kind == SAMPLE_SUMMARY ? proof.value : quantile_estimate(sorted, n, 0.5).low;
        proof.high = NAN;
    }
    if (proof.high <= outcome.deadline)
        outcome.verdict = BUDGET_MET;
    else if (proof.low > outcome.deadline)
        outcome.verdict = BUDGET_MISSED;
    return outcome;
}

bool budget_is_worse(const BudgetOutcome *outcome, const BudgetOutcome *than)
{
    if (outcome->verdict != than->verdict)
        return outcome->verdict == BUDGET_MISSED || than->verdict == BUDGET_MET;
    return outcome->estimate.value / outcome->deadline > than->estimate.value / than->deadline;
}

const char *budget_verdict_name(BudgetVerdict verdict)
{
    static const char *const names[] = {
        [BUDGET_MET] = "met", [BUDGET_MISSED] = "missed", [BUDGET_UNPROVEN] = "unproven"};
    return names[verdict];
}
