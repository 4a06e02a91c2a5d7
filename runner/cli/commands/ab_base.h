/* `tailmark ab --base`: the working tree against a commit. */
#pragma once
#include "history/recipe.h"

/* Builds both, compares them in pairs, and gives the gate's report for the caller to free. `accept` lists globs of
 * benchmarks whose regressions fail nothing; it may be NULL. */
cJSON *compare_against_base(Recipe *recipe, const char *base, char *const *accept, GError **error);
