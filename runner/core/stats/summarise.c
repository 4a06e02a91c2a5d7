/* Summarises one result. */
#include "core/stats/summarise.h"
#include "core/base/quantity.h"
#include "core/stats/doubts.h"
#include "core/stats/policy.h"
#include <stdio.h>
#include <string.h>

#define FINEST_TICK 0.001 /* of the median: a finer one is not worth storing */
#define BUSY_SHARE 0.25   /* of the calls' time, spent preempted */
#define SMALLEST_NAMED_PERCENT 5

static double unless_too_fine(double tick, const Summary *summary)
{
    return tick > FINEST_TICK * fabs(summary->p50.value) ? tick : 0;
}

void summary_add_conditions(Summary *summary, const Conditions *conditions)
{
    if (conditions)
        summary->streams = conditions->streams;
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
    summary_add_conditions(&summary, conditions);
    if (n < P99_FEWEST_SAMPLES)
        summary.doubts |= DOUBT_FEW_SAMPLES;
    if (isnan(summary.p99.high))
        summary.doubts |= DOUBT_TAIL_UNBOUNDED;
    if (kind == SAMPLE_BATCH_MEAN)
        summary.doubts |= DOUBT_BATCH_MEANS;
    /* Only our own loops, which state their clock, are known to make calls back to back. */
    bool is_ours = conditions && conditions->clock_step_ns > 0;
    if (kind == SAMPLE_CALL && !(conditions && conditions->under_load) &&
        (is_ours ? has_stalls(sorted, n) : has_plain_stalls(sorted, n)))
        summary.doubts |= DOUBT_STALLS;
    return summary;
}

static void add_disturbance(Summary *summary, const Causes *causes, const double *samples, double *room)
{
    size_t n = summary->n;
    causes_discount(causes, memcpy(room, samples, n * sizeof *room));
    double measured = 0, undisturbed = 0;
    for (size_t i = 0; i < n; i++) {
        measured += samples[i];
        undisturbed += room[i];
    }
    sort_values(room, n);
    if (!has_stalls(room, n))
        summary->doubts &= ~DOUBT_STALLS;
    summary->disturbance[STATISTIC_P50] = floor(fmax(summary->p50.value - quantile_sorted(room, n, 0.5), 0));
    summary->disturbance[STATISTIC_P95] = floor(fmax(summary->p95.value - quantile_sorted(room, n, 0.95), 0));
    summary->disturbance[STATISTIC_P99] = floor(fmax(summary->p99.value - quantile_sorted(room, n, 0.99), 0));
    if (measured - undisturbed > BUSY_SHARE * measured)
        summary->doubts |= DOUBT_BUSY_MACHINE;
    if (tail_is_disturbed(summary))
        summary->doubts |= DOUBT_DISTURBED;
}

void summary_add_causes(Summary *summary, const Causes *causes, const double *samples, const double *sorted,
                        double *room)
{
    if (causes_show_disturbance(causes))
        add_disturbance(summary, causes, samples, room);
    CausedSamples from = caused_samples(summary, causes, samples, sorted);
    if (causes->recorded && !summary_is_few_rounds(summary))
        summary->causes = tail_causes(&from);
}

double summary_undisturbed_p99(const Summary *summary)
{
    return summary->causes.known ? summary->p99.value - summary->disturbance[STATISTIC_P99] : NAN;
}

#define TELL(story, ...)                                                                                               \
    snprintf((story).text + strlen((story).text), sizeof(story).text - strlen((story).text), __VA_ARGS__)

TailStory summary_tail_story(const Summary *summary)
{
    TailStory story = {0};
    TailCauses causes = summary->causes;
    double p99 = summary->p99.value, foreign = summary->disturbance[STATISTIC_P99];
    if (!causes.known)
        return story;
    if (foreign > SMALLEST_TAIL_CHANGE * (p99 - foreign))
        TELL(story, "p99 %s, of which %s was other processes; %s without them", quantity_format(p99, "ns").text,
             quantity_format(foreign, "ns").text, quantity_format(p99 - foreign, "ns").text);
    if (summary->doubts & DOUBT_DISTURBED || p99 <= (1 + SMALLEST_TAIL_CHANGE) * summary->p50.value)
        return story;
    const struct {
        int percent;
        const char *name;
    } parts[] = {{tail_running(causes) - causes.gc, "running"},
                 {causes.gc, "collecting garbage"},
                 {causes.blocked, "waiting"},
                 {causes.preempted, "other processes"}};
    TELL(story, "%sthe slowest calls' extra time was", *story.text ? "; " : "");
    for (size_t i = 0, told = 0; i < sizeof parts / sizeof *parts; i++)
        if (parts[i].percent >= SMALLEST_NAMED_PERCENT)
            TELL(story, "%s %d%% %s", told++ ? "," : "", parts[i].percent, parts[i].name);
    if (causes.faults)
        TELL(story, ", with %u more page fault%s a call", causes.faults, causes.faults == 1 ? "" : "s");
    return story;
}

Summary summary_of_value(double value)
{
    Estimate none = {NAN, NAN, NAN};
    return (Summary){
        .kind = SAMPLE_SUMMARY, .min = NAN, .max = NAN, .p50 = {value, NAN, NAN}, .p95 = none, .p99 = none};
}

Summary summary_of_failures(Failures failures)
{
    double failed = (double)failures.failed, total = (double)failures.total, square = NORMAL_95 * NORMAL_95;
    double centre = failed + square / 2, reach = NORMAL_95 * sqrt(failed * (1 - failed / total) + square / 4);
    Summary summary = summary_of_value(failures_percent(failures));
    summary.p50.low = failed > 0 ? 100 * (centre - reach) / (total + square) : 0;
    summary.p50.high = failed < total ? 100 * (centre + reach) / (total + square) : 100;
    return summary;
}
