/* Verdicts on paired runs. */
#pragma once
#include "cli/workload.h"
#include "core/report/report.h"
#include "core/stats/paired.h"

typedef struct {
    Paired statistics[REPORT_STATISTICS]; /* a ratio is NAN where the pairs are too few */
    ReportStatistic deciding;
    PairedVerdict verdict;
} PairedOutcome;

/* The median decides, unless a tail is plainly slower. Inconclusive if either result has failed. */
PairedOutcome paired_judge(const Result *base, const Result *head);

/* The same for every case, as the gate reports it. The report borrows from the runs. */
Report *paired_report(const PairedRuns *runs);
