/* Gives each sample to its call. */
#include "profile/recording.h"
#include <math.h>

#define RARE_SHARE 0.01 /* of the samples */

Recording *recording_new(void)
{
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){g_array_new(FALSE, FALSE, sizeof(double)), g_array_new(FALSE, FALSE, sizeof(CallSample)),
                             g_string_chunk_new(1 << 16)};
    return recording;
}

void recording_free(Recording *recording)
{
    g_array_unref(recording->times);
    g_array_unref(recording->samples);
    g_string_chunk_free(recording->stacks);
    g_free(recording);
}

/* A delay stretches the call that it hits, so it is taken from the one that fills most of the time since the last
 * sample. `first` is the first call that had not ended by then. */
static void discount_delay(const Sampled *from, size_t first, const Sample *sample, double *times)
{
    size_t longest = first;
    double most = 0;
    for (size_t i = first; i < from->calls && from->starts[i] < sample->at; i++) {
        double part = fmin(from->starts[i] + from->durations[i], sample->at) - fmax(from->starts[i], sample->since);
        if (part > most) {
            most = part;
            longest = i;
        }
    }
    if (most > sample->delayed / 2) /* or it fell between calls */
        times[longest] = fmax(times[longest] - fmin(sample->delayed, most), 0);
}

static size_t first_to_end_after(const Sampled *from, size_t call, double time)
{
    while (call < from->calls && from->starts[call] + from->durations[call] < time)
        call++;
    return call;
}

/* The sampler misses delays while it has no CPU itself. But the worker knows for how long each call was off the CPU,
 * and only what the samples show as waiting is the call's own, with one short wait that may have fallen between two. */
static void limit_to_waiting(const Sampled *from, const double *waited, bool often_waits, double *times)
{
    for (size_t i = 0; i < from->causes.count; i++) {
        const SlowCall *call = &from->causes.calls[i];
        double running = fmax(from->durations[call->index] - ((double)call->blocked + call->preempted) * 1e3, 0);
        double unseen = often_waits ? SAMPLER_LONGEST_PERIOD_NS : 0;
        double least = from->one_thread ? running : 0;
        times[call->index] = CLAMP(times[call->index], least, running + waited[call->index] + unseen);
    }
}

void recording_add(Recording *recording, const Sampled *from)
{
    size_t before = recording->times->len, call = 0;
    g_array_append_vals(recording->times, from->durations, (guint)from->calls);
    double *times = &g_array_index(recording->times, double, before);
    g_autofree double *waited = g_new0(double, from->calls);
    size_t waiting = 0;
    for (size_t i = 0; i < from->sample_count && call < from->calls; i++) {
        const Sample *sample = &from->samples[i];
        call = first_to_end_after(from, call, sample->since);
        discount_delay(from, call, sample, times);
        call = first_to_end_after(from, call, sample->at);
        if (call == from->calls || from->starts[call] > sample->at || sample->stack >= from->stack_count)
            continue;
        times[call] = fmax(times[call] - sample->stopped, 0);
        waited[call] += sample->waits ? sample->weight : 0;
        waiting += sample->waits;
        CallSample kept = {before + call, g_string_chunk_insert_const(recording->stacks, from->stacks[sample->stack]),
                           sample->weight};
        if (kept.weight > 0)
            g_array_append_val(recording->samples, kept);
    }
    limit_to_waiting(from, waited, (double)waiting > RARE_SHARE * (double)from->sample_count, times);
}
