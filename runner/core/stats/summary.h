/* What one result's samples say, and how far to believe it. libm only, no shared state. */
#pragma once
#include "core/stats/causes.h"
#include "core/stats/quantile.h"
#include "core/stats/statistic.h"
#include <stdbool.h>

typedef enum {
    SAMPLE_CALL,        /* each sample is one timed call */
    SAMPLE_BATCH_MEAN,  /* each sample is a mean over many calls */
    SAMPLE_SUMMARY,     /* one figure with no samples behind it */
    SAMPLE_PERCENTILES, /* some percentiles of single calls, as another tool gave them */
    SAMPLE_HISTOGRAM,   /* single calls, counted in buckets */
} SampleKind;

static inline bool kind_is_of_calls(SampleKind kind)
{
    return kind != SAMPLE_BATCH_MEAN && kind != SAMPLE_SUMMARY;
}

/* How a schedule was kept. Rates are in calls a second, and times in ns. */
typedef struct {
    double rate, rate_reached;
    double service_p50, service_p99;   /* from a call's start, where a sample runs from when it was due */
    double lateness_p50, lateness_p99; /* what the runner itself added to samples */
} Pacing;

/* Where a command's standard output went. Stored as these numbers. */
typedef enum { OUTPUT_UNKNOWN, OUTPUT_DISCARDED, OUTPUT_FILE, OUTPUT_PIPE, OUTPUT_NONE, OUTPUT_COUNT } Output;

typedef struct {
    Output output;
    bool has_input;
} Streams;

/* What the runner saw while it measured. Zero means "not known" in every field. */
typedef struct {
    int threads_requested, threads_observed;
    double cpu_ratio;     /* the workload's CPU time over its wall time */
    double clock_step_ns; /* the clock's resolution */
    double other_load;    /* share of the machine's CPU time, 0 to 1, that other processes took */
    double steal;         /* share that the hypervisor took */
    bool preliminary;     /* the case fixed its own few rounds */
    bool overridden;      /* timed under a debugger or the like: never a baseline */
    bool under_load;      /* calls came on a schedule, or from a load tool, so the samples hold their queueing */
    bool left_running;    /* a command's processes outlived it */
    Pacing pacing;
    Streams streams;
} Conditions;

typedef struct {
    int64_t failed, total; /* a total of 0 means that nobody counted */
} Failures;

static inline double failures_percent(Failures failures)
{
    return 100 * (double)failures.failed / (double)failures.total;
}

/* Stored as bits, so a doubt keeps its value for good. */
typedef enum {
    DOUBT_FEW_SAMPLES = 1 << 0,
    DOUBT_TAIL_UNBOUNDED = 1 << 1,
    DOUBT_BATCH_MEANS = 1 << 2,
    DOUBT_NOT_STEADY = 1 << 3,
    DOUBT_CORRELATED = 1 << 4,
    DOUBT_TWO_MODES = 1 << 5,
    DOUBT_COARSE_CLOCK = 1 << 6,
    DOUBT_EXTRA_THREADS = 1 << 7,
    DOUBT_BUSY_MACHINE = 1 << 8,
    DOUBT_DISTURBED = 1 << 9,
    DOUBT_STALLS = 1 << 10,
    DOUBT_RATE_NOT_REACHED = 1 << 11,
    DOUBT_RUNNER_LATE = 1 << 12,
    DOUBT_LEFT_RUNNING = 1 << 13,
    DOUBT_NO_COUNT = 1 << 15,
    DOUBT_FAILED_MIXED_IN = 1 << 16,
} Doubt;

/* The step of the clock, in the samples' unit; 0 where it is not known, or too fine to matter. */
typedef struct {
    double stated; /* by the conditions */
    double shown;  /* by samples that fall on its multiples */
} Tick;

typedef struct {
    size_t n; /* 0 for a bare value, a failed result, and percentiles with no count */
    SampleKind kind;
    double min, max;
    Estimate p50, p95, p99;
    unsigned doubts; /* Doubt bits */
    Tick tick;
    Streams streams;
    TailCauses causes;
    double disturbance[STATISTIC_COUNT]; /* what preemption added to each percentile, in ns; 0 where not known */
} Summary;

/* One of policy.h's ways to read a statistic. */
typedef Estimate StatisticOf(const Summary *summary, Statistic statistic);

static inline bool summary_is_preempted(const Summary *summary)
{
    return summary->disturbance[STATISTIC_P50] || summary->disturbance[STATISTIC_P95] ||
           summary->disturbance[STATISTIC_P99];
}

static inline CausedSamples caused_samples(const Summary *summary, const Causes *causes, const double *samples,
                                           const double *sorted)
{
    return (CausedSamples){causes,
                           samples,
                           sorted,
                           summary->n,
                           summary->p50.value,
                           summary->p50.value - summary->disturbance[STATISTIC_P50]};
}

static inline bool summary_has_causes(const Summary *summary)
{
    return summary->causes.known || summary_is_preempted(summary);
}

typedef struct {
    const char *name;    /* in the API: "few_samples" */
    const char *meaning; /* one plain sentence */
    const char *advice;  /* what to do about it */
    Doubt bit;
    bool quiet; /* a note, not an alarm */
} DoubtText;

/* One row for each doubt, in bit order, ended by a row of zeros. Every interface words doubts from here. */
extern const DoubtText doubt_texts[];
