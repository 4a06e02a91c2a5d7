/* Which findings are sure enough for an alert, which cannot be taken back. */
#pragma once
#include "analysis/changes/state.h"
#include "analysis/changes/window.h"

/* For a step that was found among the points [from, to). */
bool step_is_worth_announcing(const SeriesAnalysis *analysis, const Window *window, Statistic statistic,
                              const Step *step, size_t from, size_t to);

/* Whether the newest point is a regression beyond doubt, alone or with the one that arrived before it. If so, gives it
 * as a step, which begins a point earlier where that one was beyond doubt. */
bool newest_is_beyond_doubt(const SeriesAnalysis *analysis, const Window *window, Statistic *statistic, Step *step);
