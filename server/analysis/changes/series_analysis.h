/* Analyses one series on one branch, and writes what that found. */
#pragma once
#include "analysis/changes/state.h"

/* Only reads. `budgets` is from budgets_list. */
SeriesAnalysis *series_analyse(Db *db, const Project *project, const Work *work, const GPtrArray *budgets);
/* Writes the findings. The project is locked. */
void series_analysis_save(Db *db, const SeriesAnalysis *analysis);
void series_analysis_free(SeriesAnalysis *analysis);
