/* The regressions that pull requests have accepted, as their posted runs record them. */
#pragma once
#include "store/history/series.h"

/* Hears each name once for each source: a pull request, or else a commit that was posted from a merge queue. */
typedef void (*OnAccepted)(const char *name, const char *pull_request, const char *commit, void *context);

/* Goes through these pull requests, and those that measured these commits. */
void accepted_find(Db *db, int64_t project, char *const *pull_requests, char *const *commits, OnAccepted on_accepted,
                   void *context);

/* Whether a stored run says that this series may regress in it. */
bool run_accepts(Db *db, int64_t project, int64_t id, const Series *series);
