/* Names the benchmarks that the stored baseline has and the judged runs lack. core/report/removed.h has the rule. */
#pragma once
#include "analysis/gate/baseline.h"

/* The baseline's newest RunRows, newest first. */
GPtrArray *baseline_runs(Db *db, const Baseline *baseline, int64_t limit);

void removed_find(Db *db, const Project *project, const Baseline *baseline, const GPtrArray *runs, Report *report);

/* Drops the report's removed benchmarks that are muted or archived. */
void removed_drop_quiet(Db *db, int64_t project, Report *report);
