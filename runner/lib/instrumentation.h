/* Finds what would distort a measurement: a tracer, valgrind, a sanitizer or coverage. libc only.
 * Each finding is a static phrase that can follow "under", or NULL. */
#pragma once
#include <stdbool.h>

/* Whether something is attached to the process with ptrace. */
const char *instrumentation_tracing(int pid);

/* What is compiled into a program or shared library. */
const char *instrumentation_of_file(const char *path);

/* Both, for a running process and all the code that it has loaded. */
const char *instrumentation_of_process(int pid);

/* Visits each file that a process has mapped as code, until `visit` gives something other than NULL. Returns that. */
const char *process_visit_code(int pid, const char *(*visit)(const char *path, void *context), void *context);

/* The number after a label such as "VmHWM:" in a process's status, or -1. */
long process_status(int pid, const char *label);
