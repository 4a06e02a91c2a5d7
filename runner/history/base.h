/* The commit that a change is held against: which it is, and how its tailmark.ini differs. */
#pragma once
#include "ci/origin.h"
#include "measure/config.h"

/* Where the commit of `git`, which origin_apply has filled, left its target branch. On that branch itself it is HEAD
 * for a dirty tree, else `measured`, the nearest ancestor with results, which may be NULL, else the parent. `branch` is
 * the one that the gate chose, or NULL. A shallow clone may lack the commit. The caller frees it. */
char *base_find(Origin *origin, const Git *git, const char *branch, const char *measured, GError **error);

/* A sentence that names the keys which `commit` sets otherwise, for the caller to free. NULL if there are none, or no
 * file. A commit that the clone lacks is asked of origin, for at most `seconds`. */
char *base_config_remark(const Config *config, const char *commit, double seconds);
