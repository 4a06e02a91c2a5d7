/* The loops that time C calls. */
#include "lib/work.h"
#include "lib/watch.h"

void work_set_up(const TailmarkWork *work)
{
    if (work->setup)
        work->setup(work->context);
    if (work->wait)
        work->wait(work->context);
}

void work_time(const TailmarkWork *work, const Batch *batch)
{
    void (*const operation)(void *) = work->operation;
    void (*const wait)(void *) = work->wait;
    void *const context = work->context;
    Watch watch = watch_start(batch->causes, batch->count, batch->channel);
    for (int64_t i = -batch->warmup; i < batch->count; i++) {
        struct timespec start, end;
        work_set_up(work);
        if (work->setup || wait)
            watch_resume(&watch);
        clock_gettime(CLOCK_MONOTONIC, &start);
        operation(context);
        if (wait)
            wait(context);
        clock_gettime(CLOCK_MONOTONIC, &end);
        batch_record(batch, i, &start, clock_between(&start, &end));
        watch_call(&watch, i, reading_ns(&start), reading_ns(&end), 0);
    }
    watch_end(&watch);
}

void work_pace(const TailmarkWork *work, Pacer *pacer)
{
    while (pacer_next(pacer)) {
        struct timespec start, end;
        work_set_up(work);
        pacer_sleep(pacer);
        pacer_spin(pacer);
        clock_gettime(CLOCK_MONOTONIC, &start);
        work->operation(work->context);
        if (work->wait)
            work->wait(work->context);
        clock_gettime(CLOCK_MONOTONIC, &end);
        pacer_record(pacer, &start, &end);
        watch_call(&pacer->watch, pacer->index, reading_ns(&start), reading_ns(&end), 0);
        pacer_fail(pacer, work->validate(work->context));
    }
}
