/* What the Python package calls through ctypes, beside tailmark.h. Reading the clock from C keeps the interpreter's
 * own cost of doing so out of every sample. Python's functions are passed in, so one build serves every version. */
#include "core/base/secrets.h"
#include "lib/clock.h"
#include "lib/instrumentation.h"
#include "lib/latency.h"
#include "lib/pacer.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    void *(*call)(void *callable);  /* PyObject_CallNoArgs */
    void (*release)(void *object);  /* Py_DecRef, which accepts NULL */
    int (*check_signals)(void);     /* PyErr_CheckSignals */
    void *operation, *setup, *wait; /* the last two may be NULL */
} PythonWork;

/* Python's PyMethodDef, which is part of its stable ABI. */
typedef struct {
    const char *name;
    void *(*function)(void *self, void *arguments);
    int flags;
    const char *doc;
} PythonMethod;
#define METH_VARARGS 1

static void (*hold)(void *object); /* Py_IncRef */
static _Thread_local int64_t collecting_since, collected_ns;

/* Is called as each garbage collection starts, and as it stops. */
static void *note_collection(void *self, void *arguments)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    collected_ns += collecting_since ? now - collecting_since : 0;
    collecting_since = collecting_since ? 0 : now;
    hold(self);
    return self;
}

/* What to make an entry of gc.callbacks from. One in Python would slow each collection, inside the clock. */
const PythonMethod *tailmark_python_gc_callback(void (*increase_references)(void *))
{
    static const PythonMethod method = {"tailmark_note_collection", note_collection, METH_VARARGS, NULL};
    hold = increase_references;
    return &method;
}

static bool call_hook(const PythonWork *work, void *hook)
{
    if (!hook)
        return true;
    void *result = work->call(hook);
    work->release(result);
    return result != NULL;
}

/* Gives the call's output, or NULL with Python's exception set. */
__attribute__((always_inline)) static inline void *timed_call(const PythonWork *work, struct timespec *start,
                                                              struct timespec *end)
{
    collecting_since = collected_ns = 0;
    clock_gettime(CLOCK_MONOTONIC, start);
    void *output = work->call(work->operation);
    bool ended = output && call_hook(work, work->wait);
    clock_gettime(CLOCK_MONOTONIC, end);
    if (!ended)
        work->release(output);
    return ended ? output : NULL;
}

/* Gives the last call's output, or NULL with Python's exception set. Each output is freed outside the clock. */
void *tailmark_python_time(const PythonWork *work, const Batch *batch)
{
    void *output = NULL;
    Watch watch = watch_start(batch->causes, batch->count, batch->channel);
    for (int64_t i = -batch->warmup; i < batch->count; i++) {
        work->release(output);
        if (work->check_signals() != 0 || !call_hook(work, work->setup) || !call_hook(work, work->wait))
            return NULL;
        watch_resume(&watch);
        struct timespec start, end;
        if (!(output = timed_call(work, &start, &end)))
            return NULL;
        batch_record(batch, i, &start, clock_between(&start, &end));
        watch_call(&watch, i, reading_ns(&start), reading_ns(&end), (double)collected_ns);
    }
    watch_end(&watch);
    return output;
}

Pacer *tailmark_python_pacer_start(int file, volatile int64_t *done, int channel)
{
    return pacer_start(file, done, channel);
}

/* Gives whether there is a time-out, so that SIGALRM needs a handler. */
bool tailmark_python_pacer_use_alarm(Pacer *pacer)
{
    return pacer->has_alarm = pacer->schedule->timeout > 0;
}

bool tailmark_python_pacer_next(Pacer *pacer)
{
    return pacer_next(pacer);
}

/* Is called without the interpreter's lock, so that the case's own threads run meanwhile. */
void tailmark_python_pacer_sleep(Pacer *pacer)
{
    pacer_sleep(pacer);
}

/* Makes the call when it is due. Gives its output, or NULL with Python's exception set. */
void *tailmark_python_pacer_call(Pacer *pacer, const PythonWork *work)
{
    struct timespec start, end;
    pacer_spin(pacer);
    void *output = timed_call(work, &start, &end);
    pacer_record(pacer, &start, &end);
    watch_call(&pacer->watch, pacer->index, reading_ns(&start), reading_ns(&end), (double)collected_ns);
    return output;
}

void tailmark_python_pacer_fail(Pacer *pacer, const char *why)
{
    pacer_fail(pacer, why);
}

/* Gives the reply as a JSON object, which lasts until this thread's next call. NULL if memory ran out. */
const char *tailmark_python_pacer_finish(Pacer *pacer)
{
    static _Thread_local char *text;
    JsonWriter out = {0};
    json_begin_object(&out, NULL);
    pacer_finish(pacer, &out);
    json_end_object(&out);
    free(text);
    return text = json_finish(&out);
}

/* Gives the causes as a JSON object, and frees them. With `samples`, it keeps those of the slow calls only. The text
 * lasts until this thread's next call, and is NULL if memory ran out. */
const char *tailmark_python_take_causes(Causes *causes, const double *samples, size_t n)
{
    static _Thread_local char *text;
    double *room = samples && causes->recorded ? malloc(n * sizeof *room) : NULL;
    if (room)
        causes_keep_slow(causes, samples, n, room);
    causes->recorded &= room || !samples;
    JsonWriter out = {0};
    json_begin_object(&out, NULL);
    causes_write(&out, causes);
    json_end_object(&out);
    free(room);
    free(causes->calls);
    free(text);
    return text = json_finish(&out);
}

/* Gives a Latency that has no causes a copy of these. */
TailmarkStatus tailmark_python_add_causes(TailmarkLatency **latency, const SlowCall *calls, size_t count,
                                          uint32_t typical_blocked)
{
    SlowCall *copy = malloc((count + 1) * sizeof *copy);
    if (!copy)
        return TAILMARK_NO_MEMORY;
    (*latency)->causes = (Causes){memcpy(copy, calls, count * sizeof *copy), count, typical_blocked, true};
    return latency_summarise(latency, (*latency)->summary.n);
}

TailmarkStatus tailmark_python_check_counts(int frames, int warmup, int repeats)
{
    return latency_check_counts(frames, warmup, repeats);
}

/* Writes the text with this process's secrets masked, if `size` bytes hold it. */
TailmarkStatus tailmark_python_mask(const char *text, char *to, size_t size)
{
    Secrets secrets = {0};
    secrets_add_all(&secrets, environ);
    char *masked = secrets_mask(&secrets, text, 0);
    bool written = masked && memccpy(to, masked, '\0', size);
    free(masked);
    secrets_clear(&secrets);
    return written ? TAILMARK_OK : TAILMARK_NO_MEMORY;
}

double tailmark_python_cpu_ns(void)
{
    return clock_cpu_ns();
}

const char *tailmark_python_instrumentation(void)
{
    return instrumentation_of_process(getpid());
}
