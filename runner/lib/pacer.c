/* Keeps a worker to its schedule. */
#include "lib/pacer.h"
#include <fcntl.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>

#define ARRIVAL_POLL_NS 200000
#define LONGEST_ARRIVAL_NS 2000000000 /* a worker that has died must not hold up the others */
#define LEAD_NS 1000000               /* for all to see the beginning, and make their first setup */
#define IDLE_THREADS_NS 250000        /* of CPU time: other threads that used less made no call start late */
#define ALARM_SLACK_NS 1e6            /* so that a call which the alarm ends has surely had its time */
#define FIRST_MARGIN_NS 200e3
#define LEAST_MARGIN_NS 20e3
#define MOST_MARGIN_NS 500e3
/* With these, the margin settles where about one sleep in 200 ends too late. */
#define MARGIN_GROWTH 1.2
#define MARGIN_DECAY 0.999

const char *const paced_call_names[PACED_CALL_FIELDS] = {"number", "ready", "start", "end", "failed"};

static void sleep_until(int64_t ns)
{
    struct timespec until = {ns / 1000000000, ns % 1000000000};
    while (clock_ns(CLOCK_MONOTONIC) < ns)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static int64_t await_beginning(CallSchedule *schedule)
{
    int64_t arrival = clock_ns(CLOCK_MONOTONIC), now = arrival, unset = 0;
    for (schedule->arrived++; schedule->arrived < schedule->workers && now - arrival < LONGEST_ARRIVAL_NS;
         now = clock_ns(CLOCK_MONOTONIC))
        sleep_until(now + ARRIVAL_POLL_NS);
    atomic_compare_exchange_strong(&schedule->begin, &unset, now + LEAD_NS);
    return schedule->begin;
}

static int64_t other_threads_cpu_ns(void)
{
    int64_t own = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own;
}

Pacer *pacer_start(int file, volatile int64_t *done, int channel)
{
    fcntl(file, F_SETFD, FD_CLOEXEC);
    CallSchedule *schedule = mmap(NULL, sizeof *schedule, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (schedule == MAP_FAILED)
        return NULL;
    Pacer *pacer = malloc(sizeof *pacer);
    PacedCall *calls = calloc((size_t)schedule->count + 1, sizeof *calls);
    if (!pacer || !calls) {
        free(pacer);
        free(calls);
        munmap(schedule, sizeof *schedule);
        return NULL;
    }
    *pacer = (Pacer){.schedule = schedule, .done = done, .margin = FIRST_MARGIN_NS, .calls = calls, .index = -1};
    pacer->watch = watch_start(&pacer->causes, schedule->count, channel);
    pacer->begin = await_beginning(schedule);
    pacer->cpu_before = clock_cpu_ns();
    pacer->threads_cpu_before = other_threads_cpu_ns();
    return pacer;
}

bool pacer_next(Pacer *pacer)
{
    int64_t number = pacer->schedule->taken++;
    if (number >= pacer->schedule->count)
        return false;
    pacer->calls[++pacer->index].number = (double)number;
    pacer->due = pacer->begin + (int64_t)ceil(fmax(schedule_due(pacer->schedule, (double)number), 0));
    return true;
}

void pacer_sleep(Pacer *pacer)
{
    const CallSchedule *schedule = pacer->schedule;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    pacer->calls[pacer->index].ready = (double)(now - pacer->begin);
    /* Of several workers only one may spin, or they would take the CPUs from the calls. */
    int64_t margin = (int64_t)(schedule->workers > 1 ? fmin(pacer->margin, schedule->period) : pacer->margin);
    if (pacer->due - now <= margin)
        return;
    /* The workload's own sleeps, and its children's, keep their usual slack. */
    unsigned long slack = (unsigned long)prctl(PR_GET_TIMERSLACK);
    prctl(PR_SET_TIMERSLACK, 1UL);
    sleep_until(pacer->due - margin);
    prctl(PR_SET_TIMERSLACK, slack);
    pacer->margin *= clock_ns(CLOCK_MONOTONIC) > pacer->due ? MARGIN_GROWTH : MARGIN_DECAY;
    pacer->margin = fmin(fmax(pacer->margin, LEAST_MARGIN_NS), MOST_MARGIN_NS);
}

static struct timeval timeval_of(double ns)
{
    int64_t us = (int64_t)ceil(ns / 1e3);
    return (struct timeval){us / 1000000, us % 1000000};
}

/* It repeats, in case the first comes just before the call begins. With 0 it stops. */
static void set_alarm(const Pacer *pacer, double ns)
{
    setitimer(ITIMER_REAL, &(struct itimerval){timeval_of(pacer->schedule->timeout), timeval_of(ns)}, NULL);
}

void pacer_spin(Pacer *pacer)
{
    if (pacer->has_alarm)
        set_alarm(pacer, pacer->schedule->timeout + fmax((double)(pacer->due - clock_ns(CLOCK_MONOTONIC)), 0) +
                             ALARM_SLACK_NS);
    watch_resume(&pacer->watch);
    while (clock_ns(CLOCK_MONOTONIC) < pacer->due)
        continue;
}

void pacer_record(Pacer *pacer, const struct timespec *start, const struct timespec *end)
{
    pacer->calls[pacer->index].start = (double)(reading_ns(start) - pacer->begin);
    pacer->calls[pacer->index].end = (double)(reading_ns(end) - pacer->begin);
    ++*pacer->done;
    if (pacer->has_alarm)
        set_alarm(pacer, 0);
    if (pacer->schedule->timeout > 0 && clock_between(start, end) > pacer->schedule->timeout)
        pacer_fail(pacer, "timed out (see --timeout)");
}

void pacer_fail(Pacer *pacer, const char *why)
{
    if (!why)
        return;
    pacer->calls[pacer->index].failed = 1;
    if (!pacer->first_failure)
        pacer->first_failure = strdup(why);
}

void pacer_finish(Pacer *pacer, JsonWriter *reply)
{
    json_number(reply, "wall_ns", fmax((double)(clock_ns(CLOCK_MONOTONIC) - pacer->begin + LEAD_NS), 1));
    json_number(reply, "cpu_ns", clock_cpu_ns() - pacer->cpu_before);
    watch_end(&pacer->watch);
    for (size_t field = 0; field < PACED_CALL_FIELDS; field++) {
        json_begin_array(reply, paced_call_names[field]);
        for (int64_t i = 0; i <= pacer->index; i++)
            json_int(reply, NULL, (int64_t)PACED_CALL_FIELD(&pacer->calls[i], field));
        json_end_array(reply);
    }
    json_bool(reply, "has_company",
              watch_has_company(&pacer->watch) || other_threads_cpu_ns() - pacer->threads_cpu_before > IDLE_THREADS_NS);
    json_string(reply, "first_failure", pacer->first_failure);
    causes_write(reply, &pacer->causes);
    munmap(pacer->schedule, sizeof *pacer->schedule);
    free(pacer->causes.calls);
    free(pacer->first_failure);
    free(pacer->calls);
    free(pacer);
}
