/* Keeps the legs of a CI matrix apart.
 *
 * Two runs are rivals if they measured a benchmark on one commit, branch and testbed under different platforms. The
 * platform that had the testbed before keeps it. The other gets a testbed of its own, a leg, such as "ci/Python 3.13",
 * and its later runs follow. So a platform that only succeeds another stays on the same line. Where there are legs, a
 * new platform succeeds only the nearest earlier version. A new leg that goes on without that version was an upgrade
 * after all, and their lines are joined. Nothing is stored about a leg but its runs. */
#pragma once
#include "store/history/projects.h"
#include "store/history/runs.h"
#include "store/intake/platform.h"

/* The leg for a run that is about to be stored at `place`, whose id is 0, or NULL if it keeps its testbed. Moves the
 * stored runs that must make way. The project is locked. The caller frees the name. */
char *matrix_take_run(Db *db, const Project *project, const Run *run, const Platform *platform, const RunPlace *place,
                      bool is_tracked);

/* Gives runs that are to be judged together the testbeds that they would get. Writes nothing. */
void matrix_name_legs(Db *db, const Project *project, const GPtrArray *runs);

/* Sorts out the runs that were stored without matrix_take_run. The project is locked. */
void matrix_review(Db *db, const Project *project);
