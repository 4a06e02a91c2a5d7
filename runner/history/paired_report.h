/* Verdicts on paired runs. */
#pragma once
#include "core/report/report.h"
#include "core/stats/paired.h"
#include "measure/workload.h"

typedef struct {
    Paired statistics[STATISTIC_COUNT]; /* a ratio is NAN where the pairs are too few */
    Statistic deciding;
    PairedVerdict verdict;
    size_t pairs;
} PairedOutcome;

/* The median decides, unless a tail is plainly slower. Inconclusive if either result has failed. */
PairedOutcome paired_judge(const Result *base, const Result *head);

/* One statistic, as each of two sides' invocations of a harness gave it. NULL where they did not. */
typedef struct {
    const double *base, *head;
} PairedFigures;

/* The same from pairs of whole invocations. "Slower" means worse, whichever way that is. */
PairedOutcome paired_judge_figures(const PairedFigures figures[STATISTIC_COUNT], size_t pairs, Better better);

/* Adds a row, which borrows `head` and `run`. `run` may be NULL. */
ReportRow *paired_add_row(Report *report, const Run *run, const Result *base, const Result *head,
                          const PairedOutcome *outcome);

/* Every case, as the gate reports it. The report borrows from the runs. */
Report *paired_report(const PairedRuns *runs);
