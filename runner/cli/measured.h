/* What `run` and `suite` do alike: measure a workload, show the results, save and post them. */
#pragma once
#include "ci/publish.h"
#include "cli/explaining.h"
#include "cli/options/options.h"

/* Starts as {0}. */
typedef struct {
    Workload workload;
    Origin origin;
    Destination destination;
    Explaining explaining;
    char *output;
} Measured;

void measured_clear(Measured *measured);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Measured, measured_clear)

void measured_add_options(Measured *measured, GOptionContext *options, WorkloadKinds kinds);

/* A failed case is STATUS_ERROR with no *error, and a missed budget STATUS_REGRESSED. */
Status measured_carry_out(Measured *measured, char **argv, GError **error);
