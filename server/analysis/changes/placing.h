/* Settles at which point a step lies, and so which commit it is laid to. */
#pragma once
#include "analysis/changes/state.h"
#include "analysis/changes/window.h"

/* The best place for a step that the search found among the window's usable points [from, to). */
size_t step_place(Db *db, const SeriesAnalysis *analysis, const Window *window, Statistic statistic, Step step,
                  size_t from, size_t to);
