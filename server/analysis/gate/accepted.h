/* The regressions that pull requests have accepted, as their posted runs record them. */
#pragma once
#include "store/db/db.h"

/* Hears each name once for each source: a pull request, or else a commit that was posted from a merge queue. */
typedef void (*OnAccepted)(const char *name, const char *pull_request, const char *commit, void *context);

/* Goes through these pull requests, and those that measured these commits. */
void accepted_find(Db *db, int64_t project, char *const *pull_requests, char *const *commits, OnAccepted on_accepted,
                   void *context);
