/* Judges a percentile's interval against a deadline. */
#include "core/stats/budget.h"
#include "core/stats/doubts.h"
#include "core/stats/policy.h"

#define NS_PER_SECOND 1e9

static BudgetOutcome judge_bounds(const Budget *budget, BudgetSamples samples, Estimate shown, Estimate proof,
                                  Tick tick)
{
    double deadline = budget->fps > 0 ? NS_PER_SECOND * samples.frames / budget->fps : budget->limit;
    BudgetOutcome outcome = {BUDGET_UNPROVEN, deadline, shown, NAN};
    if (samples.is_time && shown.value > 0)
        outcome.fps = NS_PER_SECOND * samples.frames / shown.value;
    Estimate widest = widened_by_tick(proof, tick_size(tick, samples.is_time));
    if (widest.high <= deadline)
        outcome.verdict = BUDGET_MET;
    else if (proof.low > deadline && widest.low >= deadline)
        outcome.verdict = BUDGET_MISSED;
    return outcome;
}

BudgetOutcome budget_judge_bounds(const Budget *budget, BudgetSamples like, Estimate shown, Estimate proof)
{
    BudgetOutcome outcome = judge_bounds(budget, like, shown, proof, (Tick){like.clock_step});
    outcome.lacks_percentile = isnan(shown.value);
    return outcome;
}

static BudgetOutcome judge_sorted(const Budget *budget, BudgetSamples samples)
{
    Estimate none = {NAN, NAN, NAN};
    if (samples.n == 0)
        return judge_bounds(budget, samples, none, none, (Tick){0});
    /* A bare size or count is the whole truth, whereas a bare time says nothing of its tail. */
    bool is_bare = samples.kind == SAMPLE_SUMMARY;
    double q = is_bare && !samples.is_time ? 0.5 : budget->percentile / 100;
    Estimate shown = quantile_estimate(samples.sorted, samples.n, q), proof = shown;
    if (is_bare) {
        shown.low = shown.high = NAN;
        proof.low = proof.high = proof.value;
    }
    if (samples.kind != SAMPLE_CALL && q > 0.5) {
        /* Means hide slow calls: they can only show that even a typical call is late. */
        proof.low = is_bare ? proof.value : quantile_estimate(samples.sorted, samples.n, 0.5).low;
        proof.high = NAN;
    }
    Tick tick = {samples.kind == SAMPLE_BATCH_MEAN ? 0 : samples.clock_step, tick_shown(samples.sorted, samples.n)};
    return judge_bounds(budget, samples, shown, proof, tick);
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

/* The percentile's interval takes samples as independent, which those in one queue are not. */
static void judge_paced_calls(const Budget *budget, BudgetSamples samples, BudgetOutcome *outcome)
{
    double allowed = 1 - budget->percentile / 100;
    LateFrames late = late_frames(samples.in_order, samples.result_count, outcome->deadline, 0);
    bool holds = outcome->verdict == BUDGET_MET ? late.share.high <= allowed : late.share.low > allowed;
    if (!late.spreads || holds)
        return;
    outcome->late = late;
    outcome->verdict = BUDGET_UNPROVEN;
}

BudgetOutcome budget_judge(const Budget *budget, BudgetSamples samples)
{
    BudgetOutcome outcome = judge_percentile(budget, samples);
    if (!samples.result_count || !samples.n)
        return outcome;
    if (samples.in_order->pacing.rate > 0)
        judge_paced_calls(budget, samples, &outcome);
    else if (budget->fps > 0)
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
