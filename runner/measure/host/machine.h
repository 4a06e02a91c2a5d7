/* Facts about this machine. */
#pragma once
#include "core/base/parse.h"
#include "core/json/reader.h"
#include <sched.h>

/* {"cpu", "arch", "cores", "memory" (bytes), "kernel", "host"}. The caller frees it. */
cJSON *machine_describe(void);

/* The CPU's frequency governor, or NULL where it cannot be read. The caller frees it. */
char *machine_governor(void);

/* The time that all CPUs together have spent since boot, in ns. All zero where it cannot be read. */
typedef struct {
    double total, busy, steal;
} MachineTimes;

MachineTimes machine_times(void);

/* Reads "2" or "0,2-3", of the CPUs that this process may use. Otherwise like the readers of core/base/parse.h. */
bool parse_cpus(const char *what, const char *text, cpu_set_t *cpus, GError **error);
