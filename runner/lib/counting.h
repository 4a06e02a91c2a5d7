/* A worker's side of `--instructions`: tells Callgrind, under which the process runs, which call to count. libc only.
 */
#pragma once

#if defined(__x86_64__) || defined(__aarch64__)
#define COUNTING_REFUSAL NULL
#else
#define COUNTING_REFUSAL "a function's instructions can be counted only on x86-64 and AArch64"
#endif

/* Makes the call, and has Callgrind write what every thread did meanwhile to a file of its own. */
void counting_call(void (*call)(void *), void *context);

/* Within that call, stops counting this thread's instructions, or goes on again. */
void counting_toggle(void);
