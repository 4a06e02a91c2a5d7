/* libtailmark: times C and C++ functions one call a sample. Link with -ltailmark -lm.
 * Nothing here exits, and only tailmark_write_run and tailmark_suite_main write anything. */
#ifndef TAILMARK_H
#define TAILMARK_H
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TAILMARK_DEFAULT_WARMUP 20
#define TAILMARK_DEFAULT_REPEATS 200

typedef enum {
    TAILMARK_OK = 0,
    TAILMARK_BAD_FRAMES,
    TAILMARK_BAD_WARMUP,
    TAILMARK_BAD_REPEATS,
    TAILMARK_BAD_SAMPLE,
    TAILMARK_BAD_BUDGET,
    TAILMARK_MISSING_ARGUMENT,
    TAILMARK_NO_MEMORY,
    TAILMARK_WRITE_FAILED
} TailmarkStatus;

/* What went wrong, as static text. */
const char *tailmark_status_message(TailmarkStatus status);

/* A fence against the optimiser: it must assume that the memory at `pointer` is read and changed here. */
static inline void tailmark_keep(const void *pointer)
{
    __asm__ __volatile__("" : : "r"(pointer) : "memory");
}

/* ---- Timing ---- */

/* Every sample of one measurement, in order. It never changes, so any thread may read it. */
typedef struct TailmarkLatency TailmarkLatency;

/* Discards `warmup` (0 or more) calls of call(context), then times `repeats` (1 to 5,000,000) calls on the monotonic
 * clock. One call handles `frames` (1 or more) frames. On failure *out is NULL; bad arguments make no call. */
TailmarkStatus tailmark_time_callable(void (*call)(void *), void *context, int frames, int warmup, int repeats,
                                      TailmarkLatency **out);

/* A Latency from a copy of times that were taken elsewhere, each of one call. */
TailmarkStatus tailmark_latency_from_samples(const double *samples_ns, int count, int frames, int warmup,
                                             TailmarkLatency **out);

/* Accepts NULL. */
void tailmark_latency_free(TailmarkLatency *latency);

double tailmark_p50_ms(const TailmarkLatency *latency);
double tailmark_p95_ms(const TailmarkLatency *latency);
double tailmark_p99_ms(const TailmarkLatency *latency);
/* Any percentile from 0 to 100, by linear interpolation; NAN for any other. */
double tailmark_percentile_ms(const TailmarkLatency *latency, double percentile);
/* Its distribution-free 95% interval. A bound that the samples cannot give is NAN. */
void tailmark_interval_ms(const TailmarkLatency *latency, double percentile, double *low, double *high);

/* Both at the median. */
double tailmark_ms_per_frame(const TailmarkLatency *latency);
double tailmark_fps(const TailmarkLatency *latency);

/* Whether p99 rests on 100 samples or more. */
bool tailmark_tail_is_trustworthy(const TailmarkLatency *latency);

/* The shares of the slowest calls' excess over the median that went to running, to waiting by their own doing, and to
 * other processes. False, with all three NAN, below 20 samples, for a p99 under 20 us, and for times that were
 * taken elsewhere. */
bool tailmark_tail_causes(const TailmarkLatency *latency, double *cpu, double *blocked, double *preempted);
/* p99 without the time that other processes took; NAN where the causes are not known. */
double tailmark_undisturbed_p99_ms(const TailmarkLatency *latency);

/* The samples in the order taken. They and the description live as long as the Latency. */
const double *tailmark_samples_ns(const TailmarkLatency *latency);
size_t tailmark_sample_count(const TailmarkLatency *latency);
int tailmark_warmup(const TailmarkLatency *latency);
int tailmark_frames(const TailmarkLatency *latency);
/* One line: median, tail and throughput, and why not to trust them. */
const char *tailmark_describe(const TailmarkLatency *latency);

/* A reason to doubt the figures. Its texts are static. */
typedef struct {
    const char *name, *meaning, *advice;
    bool quiet; /* a note, not an alarm */
} TailmarkDoubt;

/* Gives the doubt at `index`, counting from 0. False when there are no more. */
bool tailmark_doubt(const TailmarkLatency *latency, size_t index, TailmarkDoubt *out);

/* What distorted the times, such as "valgrind", or NULL. Such a result never becomes a baseline. */
const char *tailmark_instrumentation(const TailmarkLatency *latency);

/* ---- Budgets ---- */

/* Set one of `limit_ms` and `fps`. A frame rate that 1% of calls may miss has percentile 99. */
typedef struct {
    double percentile; /* above 0 and below 100 */
    double limit_ms;   /* for one call */
    double fps;
} TailmarkBudget;

typedef enum { TAILMARK_MET, TAILMARK_MISSED, TAILMARK_UNPROVEN } TailmarkVerdict;

/* The percentile's interval decides. A miss that rests on other processes' time alone is unproven. */
TailmarkStatus tailmark_judge(const TailmarkLatency *latency, const TailmarkBudget *budget, TailmarkVerdict *out);

/* ---- Run documents ---- */

/* A named text, or a named number where `text` is NULL. A list of them ends with a NULL `name`. */
typedef struct {
    const char *name;
    const char *text;
    double number;
} TailmarkField;

/* Only `benchmark` and `latency` are required. Texts are UTF-8. */
typedef struct {
    const char *benchmark;
    const TailmarkLatency *latency;
    const TailmarkField *params, *metadata;
    const TailmarkBudget *budget;
    const char *version, *group;
} TailmarkResult;

/* Writes one line that `tailmark post -` reads, and flushes it. `metadata` describes the whole run, or is NULL.
 * The values of secret variables, such as API_TOKEN, are written as "***". */
TailmarkStatus tailmark_write_run(FILE *to, const TailmarkResult *results, size_t count, const TailmarkField *metadata);

/* ---- Suites: programs that `tailmark suite` drives, with a fresh process for each case ---- */

/* What a factory hands over. Each function gets `context`. Only `operation` and `wait` are inside the clock. */
typedef struct {
    void *context;
    void (*operation)(void *context);
    const char *(*validate)(void *context); /* after a call, untimed: NULL, or what is wrong with its output */
    void (*setup)(void *context);           /* optional: before every call, warm-up or measured */
    void (*wait)(void *context);            /* optional: returns once the work that a call started has ended */
    void (*release)(void *context);         /* optional: at the very end */
} TailmarkWork;

#define TAILMARK_NO_WARMUP (-1)

/* Only `id` and `factory` are required; zero leaves a field at its default. */
typedef struct {
    const char *id;
    const char *(*factory)(TailmarkWork *work); /* builds the inputs; gives NULL, or why it could not */
    const char *version;                        /* change it with the work, to start a new series */
    const char *params;                         /* "size = small, large; level = 6": a case for each combination */
    const char *tags;                           /* "slow, io" */
    const char *metadata;                       /* "seed = 7; shape = 3x64x64" */
    const char *group;
    const char *budget; /* "p99:5ms", or several: "p99:5ms, 30fps, 100MiB" */
    int frames;
    int rounds, warmup; /* fixed, whatever the command line says; `warmup` may be TAILMARK_NO_WARMUP */
    int threads;
    double timeout; /* seconds for one call */
    /* For a library that has its own thread call: set before the factory runs, and restored at the end. */
    int (*get_threads)(void);
    void (*set_threads)(int threads);
    double rate;     /* calls a second, on a fixed schedule; a sample then runs from when its call was due */
    int concurrency; /* calls in flight, each in a process of its own */
} TailmarkCase;

typedef struct {
    const char *name, *version;
    const char *sources; /* the benchmark's own files, to be hashed: __FILE__, or several with commas between */
    const TailmarkCase *cases;
    size_t case_count;
    const char *sets; /* named tag expressions: "standard = not slow; smoke = size=small" */
    int threads;      /* for the cases that name no number; else 1 */
} TailmarkSuite;

/* Serves `tailmark suite`, and gives main's exit status. */
int tailmark_suite_main(const TailmarkSuite *suite);

/* For a factory: a parameter of the case being built. NULL and NAN where it has none of that name. */
const char *tailmark_param(const char *name);
double tailmark_param_number(const char *name);
/* For a factory: adds metadata that only it knows, such as an input's shape. Copies both texts. */
void tailmark_record(const char *name, const char *text);

#ifdef __cplusplus
}
#endif
#endif
