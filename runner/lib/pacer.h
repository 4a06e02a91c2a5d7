/* Makes calls on a schedule that several workers may share, and counts those that fail. libc only.
 *
 *     while (pacer_next(pacer)) {
 *         ... the setup ...
 *         pacer_sleep(pacer); pacer_spin(pacer);
 *         ... the call, between two readings of the clock; pacer_record; the validator; perhaps pacer_fail ...
 *     }
 */
#pragma once
#include "lib/clock.h"
#include "lib/watch.h"

/* Shared memory, which the CLI fills before each batch. Whichever worker is free takes the next call. */
typedef struct {
    int64_t count, workers;
    double period;  /* ns from one call to the next; with 0, each is due when a worker is ready for it */
    double backlog; /* how long before the batch begins its first call was due */
    double timeout; /* ns after which a call has failed; 0 unless the user gave one */
    _Atomic int64_t arrived, taken;
    _Atomic int64_t begin; /* on the monotonic clock; set by the last worker to arrive */
} CallSchedule;

/* In ns from the batch's beginning. */
static inline double schedule_due(const CallSchedule *schedule, double call)
{
    return call * schedule->period - schedule->backlog;
}

typedef struct {
    double number;     /* in the schedule */
    double ready;      /* when the worker had nothing left to do before it, in ns from the batch's beginning */
    double start, end; /* likewise */
    double failed;     /* 1 or 0 */
} PacedCall;

/* Its members as a reply names their lists, in their order. */
#define PACED_CALL_FIELDS 5
extern const char *const paced_call_names[PACED_CALL_FIELDS];
#define PACED_CALL_FIELD(call, field) (*(double *)((char *)(call) + (field) * sizeof(double)))

typedef struct {
    CallSchedule *schedule;
    volatile int64_t *done;
    int64_t begin, due;
    double margin; /* how early a sleep ends, to be spun away */
    PacedCall *calls;
    int64_t index;  /* of the call in hand */
    bool has_alarm; /* set by a caller that handles SIGALRM, which then comes when a call's time is up */
    char *first_failure;
    Causes causes;
    Watch watch; /* the caller tells it of each call, by `index` */
    double cpu_before;
    int64_t threads_cpu_before; /* of the process's other threads */
} Pacer;

/* Maps the schedule in `file`, and waits for the other workers. NULL if memory runs out. */
Pacer *pacer_start(int file, volatile int64_t *done, int channel);

/* Takes the next call. False when none is left. */
bool pacer_next(Pacer *pacer);

/* Together these return when the call is due. A sleep ends late, so the first stops short. */
void pacer_sleep(Pacer *pacer);
void pacer_spin(Pacer *pacer);

/* A call that ran past the time-out has failed. */
void pacer_record(Pacer *pacer, const struct timespec *start, const struct timespec *end);

/* Counts the call in hand as failed, unless `why` is NULL. */
void pacer_fail(Pacer *pacer, const char *why);

/* Writes the members of the reply, and frees the pacer. */
void pacer_finish(Pacer *pacer, JsonWriter *reply);
