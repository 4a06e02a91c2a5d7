/* Whether a series' regressions are fixed. */
#pragma once
#include "analysis/changes/state.h"
#include "analysis/changes/window.h"

/* Reopens those that somebody marked as fixed, if the results since then are as bad. `newest` ends the history. */
void review_claimed_fixes(SeriesAnalysis *analysis, const Window *newest);

/* Notes which regressions later steps have undone, and puts the latest change in the status. Call it last. */
void review_changes(SeriesAnalysis *analysis);
