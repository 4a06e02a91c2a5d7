/* Summarises one result. */
#include "core/stats/summary.h"
#include "core/stats/doubts.h"
#include "core/stats/policy.h"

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
