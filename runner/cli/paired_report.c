/* Verdicts on paired runs. */
#include "cli/paired_report.h"
#include "core/stats/paired_blocks.h"
#include "measure/timing.h"
#include <math.h>

/* Each statistic is another chance of a false alarm, so a tail counts only when its whole interval is beyond this. */
#define PLAINLY_SLOWER_TAIL 1.10

PairedOutcome paired_judge(const Result *base, const Result *head)
{
    static const double quantiles[REPORT_STATISTICS] = {0.5, 0.95, 0.99};
    size_t n = base->error || head->error ? 0 : head->n;
    size_t processes = (size_t)fmax(json_get_number(json_get(head->metadata, "observed"), "processes"), 1);
    PairedOutcome outcome = {.deciding = REPORT_P50};
    for (ReportStatistic i = REPORT_P50; i < REPORT_STATISTICS; i++) {
        Paired *paired = &outcome.statistics[i];
        *paired =
            paired_compare_blocks(base->samples, head->samples, n, processes, quantiles[i], SMALLEST_PAIRED_CHANGE);
        if (i == REPORT_P50 || paired->verdict != PAIRED_SLOWER)
            continue;
        if (!(paired->ratio.low > PLAINLY_SLOWER_TAIL))
            paired->verdict = PAIRED_INCONCLUSIVE;
        else if (outcome.statistics[outcome.deciding].verdict != PAIRED_SLOWER)
            outcome.deciding = i;
    }
    outcome.verdict = outcome.statistics[outcome.deciding].verdict;
    return outcome;
}

static void fill_row(ReportRow *row, const Result *base, const Result *head)
{
    static const Verdict verdicts[] = {[PAIRED_SAME] = VERDICT_PASS,
                                       [PAIRED_SLOWER] = VERDICT_REGRESSED,
                                       [PAIRED_FASTER] = VERDICT_IMPROVED,
                                       [PAIRED_INCONCLUSIVE] = VERDICT_INCONCLUSIVE};
    PairedOutcome outcome = paired_judge(base, head);
    Summary before = result_summary(base);
    for (ReportStatistic i = REPORT_P50; i < REPORT_STATISTICS; i++) {
        Comparison *comparison = &row->statistics[i];
        comparison->shown = i == REPORT_P50 || !isnan(outcome.statistics[i].ratio.value);
        comparison->base = report_statistic(&before, i).value;
        comparison->ratio = outcome.statistics[i].ratio;
        comparison->verdict = verdicts[outcome.statistics[i].verdict];
    }
    row->deciding = outcome.deciding;
    row->verdict = verdicts[outcome.verdict];
    if (outcome.verdict == PAIRED_INCONCLUSIVE)
        row_set_reason(row, "%zu pairs cannot tell; %s", head->n,
                       head->conditions.preliminary ? "the case fixes its own rounds" : "more may (--repeats)");
    row_judge_budget(row, &head->budget);
}

Report *paired_report(const PairedRuns *runs)
{
    Report *report = report_new("compare");
    report->baseline_reason = g_strdup("measured in pairs, on this machine");
    for (guint i = 0; i < runs->head->results->len; i++) {
        const Result *head = runs->head->results->pdata[i];
        ReportRow *row = report_add_result(report, runs->head, head);
        if (!head->error)
            fill_row(row, runs->base->results->pdata[i], head);
    }
    return report;
}
