/* Reports that need no history: two sets of runs side by side, and budgets. */
#pragma once
#include "core/report/report.h"

/* Writes a report of `head_runs` against `base_runs`, each one or more repeats of a commit, with the head's own
 * budgets. `accept` lists globs of benchmarks whose regressions fail nothing; it may be NULL. */
void compare_runs(JsonWriter *out, GPtrArray *base_runs, GPtrArray *head_runs, char *const *accept);

/* Writes a report of the results against their own budgets. One with no budget is not judged, unless by `pairs`
 * (evidence/pairs.h), which may be NULL. `accept` is as above. */
bool judge_budgets(JsonWriter *out, GPtrArray *runs, const cJSON *pairs, char *const *accept, bool strict,
                   GError **error);

/* The steps of compare_runs, for a caller that has more to judge by. */

/* For each row of `report`, the row of `base` that measured the same thing, or NULL. Notes what only `base` has.
 * The caller frees the array. */
const ReportRow **compare_match_rows(Report *report, const Report *base);

/* Judges a row by the two sides' samples alone. `base` may be NULL. `smallest` is the smallest change of interest,
 * or 0 for the default. Returns whether there was anything to judge. */
bool compare_row(ReportRow *row, const ReportRow *base, double smallest);

/* Says that `count` rows were judged with no knowledge of run-to-run noise. */
void compare_note_no_history(Report *report, size_t count);
