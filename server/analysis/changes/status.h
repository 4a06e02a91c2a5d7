/* What the overview says of a series: its newest result, noise, creep, rhythm, failure and budget. */
#pragma once
#include "analysis/changes/state.h"
#include "analysis/changes/window.h"
#include "stats/creep.h"

/* Whether the median gets steadily worse, apart from the steps that window_reconcile found. */
bool window_creeps(const SeriesAnalysis *analysis, const Window *window, Creep *creep);

/* Sets the status, and its alerts, from the newest window. `budgets` is from budgets_list. */
void describe_status(Db *db, SeriesAnalysis *analysis, const Window *window, const GPtrArray *budgets);
