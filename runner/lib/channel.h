/* How the CLI talks to a worker: a suite's process, or the helper that spawns a command. libc only.
 *
 * A worker serves one case. It reads a request a line, and answers each with a JSON object on one line, which has
 * "error" if the request failed. It ends when the requests do.
 *
 *   list                    the suite and its cases, as measure/suite/case.h reads them, and "pid"
 *   build ID                runs the factory: "pid", "metadata", and for a command "program"
 *   time WARMUP COUNT CPU   "samples", "cpu_ns" and "wall_ns"; starts on that CPU, as one side of a pair, or else
 *                           with -1 gives "slow_calls" too, with every call that did more than run; under the
 *                           sampler also "starts", by the monotonic clock
 *   pace                    takes calls from the schedule (pacer.h), and validates each: a list for each member of a
 *                           PacedCall, "first_failure", "slow_calls", "cpu_ns" and "wall_ns"
 *   prepare                 runs the setup, and gives freed memory back to the system
 *   call                    one call, with no setup; a command gives "peak_rss"
 *   trace                   the same, with Python's allocations traced: "peak_allocated"
 *   count [marked]          the same, counted by Callgrind; Python's marked call gives "chains"
 *   count NAME,NAME SCRIPT  the same for a command, which the script starts with only those variables
 *   validate                checks the last call's output
 *   facts                   "environment" and "pools": what Python has loaded; for a command, "left_running"
 *
 * Any reply may name what would distort a measurement as "instrumented", and list as "variables" the
 * worker's "NAME=VALUE" entries, so that the secrets which a suite sets for itself are masked. A worker may also write
 * each entry, with a NUL, after the page as it sets it, in case it never replies. Parameters come in the environment.
 */
#pragma once
#include "core/json/writer.h"
#include "lib/pacer.h"

#define CHANNEL_VARIABLE "TAILMARK_WORKER" /* set for a worker, to the protocol's version */
#define CHANNEL_VERSION "1"
#define CHANNEL_PARAM_PREFIX "TAILMARK_PARAM_"
#define CHANNEL_THREADS_VARIABLE "TAILMARK_THREADS"
#define CHANNEL_PROFILING_VARIABLE "TAILMARK_PROFILING" /* set by the sampler, to its library for Python */
#define CHANNEL_SOCKET 3
#define CHANNEL_PAGE 4
#define CHANNEL_SCHEDULE 5 /* open only in a worker that will be asked to pace */

/* Shared memory, through which the CLI follows a batch without ever interrupting it. */
typedef struct {
    volatile int64_t done;      /* calls so far */
    volatile int64_t log_start; /* where the current step's messages begin in standard error */
} ChannelPage;

/* Each handler may add members to `reply`, and gives NULL or why it failed. A NULL handler does nothing. */
typedef struct {
    const char *(*list)(JsonWriter *reply);
    const char *(*build)(const char *id, JsonWriter *reply);
    const char *(*time)(const Batch *batch);
    const char *(*pace)(Pacer *pacer);
    const char *(*prepare)(JsonWriter *reply);
    const char *(*call)(JsonWriter *reply);
    const char *(*count)(char *arguments); /* which may be NULL */
    const char *(*validate)(JsonWriter *reply);
    const char *(*facts)(JsonWriter *reply);
} Handlers;

/* Takes over the channel, and hides it from children. NULL unless a CLI of this version started the process. */
ChannelPage *channel_open(void);

/* Answers requests until they end. False if the channel broke. */
bool channel_serve(ChannelPage *page, const Handlers *handlers);
