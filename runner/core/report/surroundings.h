/* What differs between the surroundings of two runs: machine, environment and metadata. */
#pragma once
#include "core/model/run.h"

/* [{"name", "before", "after"}] in order of name, with null for what one side lacks. The caller frees it. */
cJSON *surroundings_differences(const Run *before, const Run *after);

/* A hardware class in words: "AMD EPYC 7763, x86_64, 4 cores". NULL and 0 are unknown. The caller frees it. */
char *hardware_label(const char *cpu, const char *arch, int cores);
char *run_hardware_label(const Run *run);
