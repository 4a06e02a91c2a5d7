/* Judges a percentile's interval against a deadline. */
#include "core/stats/budget.h"
#include "core/stats/doubts.h"
#include "core/stats/policy.h"

#define NS_PER_SECOND 1e9

static BudgetOutcome judge_sorted(const Budget *budget, BudgetSamples samples)
{
    double deadline = budget->fps > 0 ? NS_PER_SECOND * samples.frames / budget->fps : budget->limit;
    BudgetOutcome outcome = {BUDGET_UNPROVEN, deadline, {NAN, NAN, NAN}, NAN};
    if (samples.n == 0)
        return outcome;
    /* A bare size or count is the whole truth, whereas a bare time says nothing of its tail. */
    bool is_bare = samples.kind == SAMPLE_SUMMARY;
    double q = is_bare && !samples.is_time ? 0.5 : budget->percentile / 100;
    Estimate proof = outcome.estimate = quantile_estimate(samples.sorted, samples.n, q);
    if (samples.is_time && proof.value > 0)
        outcome.fps = NS_PER_SECOND * samples.frames / proof.value;
    if (is_bare) {
        outcome.estimate.low = outcome.estimate.high = NAN;
        proof.low = proof.high = proof.value;
    }
    if (samples.kind != SAMPLE_CALL && q > 0.5) {
        /* Means hide slow calls: they can only show that even a typical call is late. */
        proof.low = is_bare ? proof.value : quantile_estimate(samples.sorted, samples.n, 0.5).low;
        proof.high = NAN;
    }
    Tick tick = {samples.kind == SAMPLE_BATCH_MEAN ? 0 : samples.clock_step, tick_shown(samples.sorted, samples.n)};
    Estimate widest = widened_by_tick(proof, tick_size(tick, samples.is_time));
    if (widest.high <= outcome.deadline)
        outcome.verdict = BUDGET_MET;
    else if (proof.low > outcome.deadline && widest.low >= outcome.deadline)
        outcome.verdict = BUDGET_MISSED;
    return outcome;
}

static BudgetOutcome judge_percentile(const Budget *budget, BudgetSamples samples)
{
    BudgetOutcome outcome = judge_sorted(budget, samples);
    if (outcome.verdict == BUDGET_MET || !samples.undisturbed)
        return outcome;
    samples.sorted = samples.undisturbed;
    BudgetOutcome own = judge_sorted(budget, samples);
    if (own.verdict != BUDGET_MISSED) {
        outcome.verdict = BUDGET_UNPROVEN;
        outcome.disturbed = outcome.estimate.value > outcome.deadline && own.estimate.value <= outcome.deadline;
    }
    return outcome;
}

static void judge_late_frames(const Budget *budget, BudgetSamples samples, BudgetOutcome *outcome)
{
    double typical = quantile_sorted(samples.undisturbed ? samples.undisturbed : samples.sorted, samples.n, 0.5);
    double tick = tick_size((Tick){samples.clock_step, tick_shown(samples.sorted, samples.n)}, true);
    double allowed = 1 - budget->percentile / 100, period = outcome->deadline;
    LateFrames late = outcome->late = late_frames(samples.in_order, samples.result_count, period, typical);
    if (!late.spreads || late.share.high <= allowed || outcome->verdict == BUDGET_MISSED)
        return;
    bool is_missed = late_frames(samples.in_order, samples.result_count, period + tick, typical).share.low > allowed;
    outcome->verdict = is_missed ? BUDGET_MISSED : BUDGET_UNPROVEN;
    outcome->disturbed = false;
}

BudgetOutcome budget_judge(const Budget *budget, BudgetSamples samples)
{
    BudgetOutcome outcome = judge_percentile(budget, samples);
    if (budget->fps > 0 && samples.result_count && samples.n)
        judge_late_frames(budget, samples, &outcome);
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
