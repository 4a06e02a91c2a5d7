/* Calls and their stack samples, joined by the clock. No I/O. */
#pragma once
#include "core/stats/causes.h"
#include "profile/sampler_files.h"
#include <glib.h>

typedef struct {
    size_t call;
    const char *stack; /* folded */
    double weight;     /* ns */
} CallSample;

typedef struct {
    GArray *times;   /* of double: each call's own ns, less what the sampler and other processes took from it */
    GArray *samples; /* of CallSample, in the order of the calls */
    GStringChunk *stacks;
} Recording;

Recording *recording_new(void);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* What one process gave, each list in the order of time. */
typedef struct {
    const double *starts, *durations;
    size_t calls;
    const Sample *samples;
    size_t sample_count;
    char *const *stacks; /* as the samples number them */
    size_t stack_count;
    Causes causes;   /* of every call */
    bool one_thread; /* those are of the one thread that was sampled, and not of a command */
} Sampled;

/* Appends the calls, with those samples that fell inside one. */
void recording_add(Recording *recording, const Sampled *from);
