/* Records the shared libraries that a workload really loaded, in the member "libraries" of a run's environment. */
#pragma once
#include "core/json/reader.h"

/* Those that a running process has mapped. */
void libraries_of_process(int pid, cJSON **environment);

/* Those that the dynamic loader resolves for a program, which does not run. Records the program too.
 * Gives the instrumentation found in any of them, or NULL. */
const char *libraries_of_program(const char *program, const char *directory, char **variables, cJSON **environment);
