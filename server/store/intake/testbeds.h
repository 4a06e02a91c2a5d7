/* What a testbed or a run has measured, and moving a run to another testbed. */
#pragma once
#include "store/history/runs.h"

/* Whether the testbed has a series of any of the run's benchmarks. */
bool testbed_has_benchmarks(Db *db, int64_t project, const char *testbed, const Run *run);

/* Whether two runs have a benchmark in common, with its parameters and metric; and the same where one is stored. */
bool runs_share_benchmark(const Run *one, const Run *other);
bool run_shares_benchmark(Db *db, int64_t project, int64_t stored, const Run *run);

/* Moves a run's results to that testbed's series. A series that is left empty leads to the one that took its last
 * result. The project is locked. */
void run_move_to_testbed(Db *db, const Project *project, int64_t id, const char *testbed);
