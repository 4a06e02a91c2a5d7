/* Finds where a line of commits meets a branch's history. */
#pragma once
#include "store/db/db.h"

/* The index of the first of `hashes` that has a run on the branch, and its position; -1 when none has. */
int64_t ancestry_first_measured(Db *db, int64_t project, int64_t branch, char *const *hashes, size_t count,
                                int64_t *position);
