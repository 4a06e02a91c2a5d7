/* Gives runs their keys and posts them, or saves them for later. */
#pragma once
#include "ci/destination.h"
#include "core/model/run.h"

/* Gives a run with no key one that follows from its content, so that sending it twice makes one run. Unless the run
 * says when it was measured or is of a history, its `writing` and the CI job count too. Call origin_apply first. */
void run_seal(Run *run);
bool run_is_sealed(const Run *run);

/* A hash of all that a run's document says. The caller frees it. */
char *run_digest(const Run *run);

/* Gives a sealed run another key if it has changed since its digest was `before`. That key is the same
 * wherever and whenever the same change is made. */
void run_reseal(Run *run, const char *before);

/* Seals and posts a run, and prints its link. For a dirty or detached run it says so, with the change from the last
 * local run. A run that could not be posted is saved, unless it is `imported`, and the error then ends with the command
 * that posts it later. */
bool publish_run(Destination *destination, Run *run, GError **error);

/* The same for a list, in order. At the first failure, all that is left is saved in one file. */
bool publish_runs(Destination *destination, GPtrArray *runs, GError **error);

/* Saves runs without trying to post them, and adds the command that posts them later to *error, which is set. */
void publish_later(Destination *destination, GPtrArray *runs, GError **error);

/* Seals runs and writes them to a file, one a line. */
bool runs_save(GPtrArray *runs, const char *path, GError **error);
