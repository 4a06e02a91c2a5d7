/* Analyses one series on one branch, and writes what that found. */
#pragma once
#include "analysis/changes/state.h"
#include "analysis/changes/suites.h"

/* Only reads. `budgets` is from budgets_list. */
SeriesAnalysis *series_analyse(Db *db, Suites *suites, const Project *project, const Work *work,
                               const GPtrArray *budgets);
/* Writes the findings. The project is locked. */
void series_analysis_save(Db *db, const SeriesAnalysis *analysis);
/* Raises one alert for each step of a suite that a saved member is to announce. Call it once all are saved, so that
 * the alert counts them. */
void announce_suite_steps(Db *db, const Project *project);
void series_analysis_free(SeriesAnalysis *analysis);
