/* How the CLI talks to tailmark-sampler: through files in a folder of their own. */
#pragma once
#include <stdint.h>

#define SAMPLER_PROGRAM "tailmark-sampler"
#define SAMPLER_PROBE "--probe" /* in place of the folder: only find out whether sampling is allowed */

/* A SamplerControl, which both map. */
#define SAMPLER_CONTROL_FILE "control"
/* Written once the worker has ended: an array of Sample, and a folded stack a line. */
#define SAMPLER_SAMPLES_FILE "samples"
#define SAMPLER_STACKS_FILE "stacks"

#define SAMPLER_PERIOD_NS 500e3 /* on average */
#define SAMPLER_LONGEST_PERIOD_NS (1.5 * SAMPLER_PERIOD_NS)

typedef struct {
    volatile int32_t worker;      /* the thread that makes the calls; 0 while none are made */
    volatile int32_t of_commands; /* its descendants are sampled in its place */
    volatile uint64_t operation;  /* the address of the C function that it calls, or 0 */
    volatile int64_t samples;     /* so far; the sampler's to write */
} SamplerControl;

/* Times are in ns of the monotonic clock. */
typedef struct {
    double at;
    double weight;  /* the workload's own time that it stands for */
    double stopped; /* what taking it cost the workload, around `at` */
    double since;   /* when the sample before it ended */
    double delayed; /* for how long the workload was ready and had no CPU, between `since` and `at` */
    uint32_t stack; /* the number of its line */
    uint32_t waits; /* or it was running */
} Sample;
