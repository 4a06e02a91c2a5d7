/* Summarises one result. */
#include "core/stats/summarise.h"
#include "core/stats/doubts.h"
#include "core/stats/policy.h"

#define FINEST_TICK 0.001 /* of the median: a finer one is not worth storing */

static double unless_too_fine(double tick, const Summary *summary)
{
    return tick > FINEST_TICK * fabs(summary->p50.value) ? tick : 0;
}

void summary_state_tick(Summary *summary, const Conditions *conditions)
{
    if (conditions && summary->kind != SAMPLE_BATCH_MEAN)
        summary->tick.stated = unless_too_fine(conditions->clock_step_ns, summary);
}

Summary summary_of_samples(const double *samples, size_t n, SampleKind kind, const Conditions *conditions,
                           double *sorted)
{
    sort_into(sorted, samples, n);
    Summary summary = {
        .n = n,
        .kind = kind,
        .min = sorted[0],
        .max = sorted[n - 1],
        .p50 = quantile_estimate(sorted, n, 0.5),
        .p95 = quantile_estimate(sorted, n, 0.95),
        .p99 = quantile_estimate(sorted, n, 0.99),
        .doubts = doubts_find(samples, sorted, n, conditions),
    };
    summary.tick.shown = unless_too_fine(tick_shown(sorted, n), &summary);
    summary_state_tick(&summary, conditions);
    if (n < P99_FEWEST_SAMPLES)
        summary.doubts |= DOUBT_FEW_SAMPLES;
    if (isnan(summary.p99.high))
        summary.doubts |= DOUBT_TAIL_UNBOUNDED;
    if (kind == SAMPLE_BATCH_MEAN)
        summary.doubts |= DOUBT_BATCH_MEANS;
    return summary;
}

Summary summary_of_value(double value)
{
    Estimate none = {NAN, NAN, NAN};
    return (Summary){
        .kind = SAMPLE_SUMMARY, .min = NAN, .max = NAN, .p50 = {value, NAN, NAN}, .p95 = none, .p99 = none};
}
