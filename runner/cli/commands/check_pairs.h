/* The part of `tailmark check` that measures in pairs, against a base commit, what history could not decide. */
#pragma once
#include "cli/explaining.h"

/* Whether a report of the gate has a benchmark that pairs could decide. */
bool report_is_undecided(const cJSON *report);

/* Builds the commit and a copy of the working tree, and gives the report of those benchmarks' pairs, for the caller to
 * free, or NULL if none was measured. What keeps any of them from it, such as a build that fails or the end of the
 * `limit` in ns, is added to `remarks` as a sentence. Ctrl-C is left for interrupt_check. */
cJSON *decide_in_pairs(Recipe *recipe, const Explaining *explaining, const char *commit, const cJSON *report,
                       double limit, GPtrArray *remarks);
