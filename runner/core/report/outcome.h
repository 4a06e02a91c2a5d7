/* What a row, and a whole report, come to. It is decided here alone, and every format and page shows it as written. */
#pragma once
#include "core/report/report.h"

/* The most urgent first. */
typedef enum {
    OUTCOME_REGRESSED,
    OUTCOME_FAILED,
    OUTCOME_OVER_BUDGET,
    OUTCOME_NOT_JUDGED, /* only of a report */
    OUTCOME_INCOMPLETE, /* only of a strict report */
    OUTCOME_ACCEPTED,
    OUTCOME_MUTED,
    OUTCOME_INCONCLUSIVE,
    OUTCOME_UNPROVEN,
    OUTCOME_REMOVED,
    OUTCOME_IMPROVED,
    OUTCOME_NO_BASELINE, /* only of a row */
    OUTCOME_WITHIN_BUDGET,
    OUTCOME_PASS,
    OUTCOME_COUNT
} Outcome;

typedef struct {
    const char *name;     /* in JSON */
    const char *word;     /* beside a row */
    const char *headline; /* of a report */
} OutcomeText;

extern const OutcomeText outcome_texts[OUTCOME_COUNT];

static inline bool row_is_excused(const ReportRow *row)
{
    return row->accepted || row->muted;
}

bool row_is_judged(const ReportRow *row);
Outcome row_outcome(const ReportRow *row);

/* Whether the row, of the report's results or of its removed benchmarks, fails the build. */
bool row_fails(const Report *report, const ReportRow *row);

/* Writes `outcome`, `headline`, `summary`, `strict`, `failed` and `judged` into an open object. */
void outcome_members(JsonWriter *out, const Report *report);
