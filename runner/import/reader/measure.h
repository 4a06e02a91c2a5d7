/* One metric of an entry: the figures that a reader has added, and the outcome that they make. */
#pragma once
#include "import/reader/buckets.h"
#include "import/reader/reader.h"

typedef struct {
    char *metric;
    const char *unit; /* as stored */
    double *values;
    size_t n, capacity;
    size_t dropped; /* values that were not finite */
    SampleKind kind;
    bool better_is_stated;
    Better better;

    bool is_logged;                    /* its calls become a histogram if the log is long */
    GByteArray *failed;                /* whether each of the values is a failed call's; NULL until one is */
    Buckets *buckets, *failed_buckets; /* each NULL until it has a call */
    GArray *percentiles;               /* of GivenPercentile; likewise */
    double count;                      /* of the calls behind those, or 0 */
} Measure;

void measure_free(Measure *measure);

/* Moves the best that it holds into `result`: a histogram, samples, percentiles, or a summary. False if it holds
 * nothing, or only the times of failed calls. */
bool measure_take_outcome(Entry *entry, Measure *measure, Result *result);
