/* The budgets and frames that the flags of `tailmark check` give to results which were measured elsewhere. */
#pragma once
#include "measure/workload.h"

bool apply_budget_flags(const Workload *flags, Run *run, GError **error);
