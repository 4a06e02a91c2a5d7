/* What the Python package calls through ctypes, beside tailmark.h. Reading the clock from C keeps the interpreter's
 * own cost of doing so out of every sample. Python's functions are passed in, so one build serves every version. */
#include "core/base/secrets.h"
#include "lib/clock.h"
#include "lib/instrumentation.h"
#include "lib/latency.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    void *(*call)(void *callable);  /* PyObject_CallNoArgs */
    void (*release)(void *object);  /* Py_DecRef, which accepts NULL */
    int (*check_signals)(void);     /* PyErr_CheckSignals */
    void *operation, *setup, *wait; /* the last two may be NULL */
} PythonWork;

static bool call_hook(const PythonWork *work, void *hook)
{
    if (!hook)
        return true;
    void *result = work->call(hook);
    work->release(result);
    return result != NULL;
}

/* Gives the last call's output, or NULL with Python's exception set. Each output is freed outside the clock. */
void *tailmark_python_time(const PythonWork *work, const Batch *batch)
{
    void *output = NULL;
    for (int64_t i = -batch->warmup; i < batch->count; i++) {
        work->release(output);
        if (work->check_signals() != 0 || !call_hook(work, work->setup) || !call_hook(work, work->wait))
            return NULL;
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        output = work->call(work->operation);
        bool ended = output && call_hook(work, work->wait);
        clock_gettime(CLOCK_MONOTONIC, &end);
        if (!ended) {
            work->release(output);
            return NULL;
        }
        batch_record(batch, i, clock_between(&start, &end));
    }
    return output;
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
