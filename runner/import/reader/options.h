/* What a caller tells the readers, and the limits that they hold a file to. */
#pragma once
#include "core/model/run.h"

#define IMPORT_LIMIT_BYTES (512 << 20) /* one file, packed or unpacked */
#define IMPORT_LIMIT_EXPANDED 32000000 /* the samples that one file's histograms stand for */
#define IMPORT_LIMIT_METRICS 256       /* of one benchmark */

/* Starts as {0}; every pointer is borrowed, and may be NULL. */
typedef struct {
    const char *format;    /* one of import_format_names(), in place of recognition */
    const char *unit;      /* of numbers whose file states none */
    const char *name;      /* of numbers whose file names no benchmark; by default the file's own name */
    const char *better;    /* "lower" or "higher", for figures that are not times and whose file does not say */
    int64_t written_after; /* see import_only_newer */
    /* Gets a failed Result, under its result_identity, for each benchmark that its tool says has failed. */
    GHashTable *failures;
} ImportOptions;
