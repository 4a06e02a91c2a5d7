/* What a server already holds of the commits that a backfill is to measure. */
#pragma once
#include "client/client.h"
#include "core/model/run.h"

typedef struct Recorded Recorded;

/* Reads the project's runs on one testbed; a project that does not exist yet has none. Runs whose key starts with
 * `key_prefix` are this backfill's own. It borrows `client`. */
Recorded *recorded_load(Client *client, const char *testbed, const char *key_prefix, GError **error);
void recorded_free(Recorded *recorded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorded, recorded_free)

/* Whether this backfill has posted the commit to the branch before, as measured or as failed. */
bool recorded_by_backfill(const Recorded *recorded, const char *commit, const char *branch);

/* A run that this backfill has posted before, or NULL. The caller frees it. */
Run *recorded_example(const Recorded *recorded);

/* Sets *count to how many of the benchmarks of `like` any run of the commit on the branch has measured. */
bool recorded_count(const Recorded *recorded, const char *commit, const char *branch, const Run *like, guint *count,
                    GError **error);
