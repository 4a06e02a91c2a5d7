/* Keeps a series' stored changes in agreement with the steps that its history shows. It only reads the store. */
#pragma once
#include "analysis/changes/state.h"
#include "analysis/changes/window.h"

/* Makes the series' changes agree with the steps in a window, leaving alone the `margin` points at
 * either edge that is not an end of the history. */
void window_reconcile(Db *db, SeriesAnalysis *analysis, Window *window, size_t margin);
