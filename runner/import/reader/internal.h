/* What the parts behind reader.h share with each other and with import.c. No format needs it. */
#pragma once
#include "core/base/unit.h"
#include "import/reader/reader.h"

#define GZIP_MARK "\x1f\x8b"

/* source.c. Each gives NUL-terminated bytes for the caller to free, or fails the import and gives NULL. */
/* A whole file, or standard input for "-". *length starts at 0. */
char *source_read(Import *import, const char *path, size_t *length);
/* The *length bytes at `start`, and then all that is left to read from `fd`, unless that is -1. */
char *source_read_rest(Import *import, int fd, const void *start, size_t *length);
/* A number that changes whenever the file is written, and is random for a pipe or for NULL. See Run.writing. */
uint64_t source_writing(const char *path);
/* Unpacks gzip and UTF-16, and drops a byte order mark. Takes over `bytes`. */
char *source_decode(Import *import, char *bytes, size_t *length);
/* Fails the import for what zlib has said. `message` may be NULL. */
void source_fail_gzip(Import *import, int status, const char *message);

/* scale.c: what a unit, as a file writes it, means. */
typedef struct {
    char *unit;        /* as stored */
    const Unit *known; /* converts to it; NULL for a custom unit */
    char *main_metric; /* what a benchmark's main figure in this unit is called */
    const Unit *per;   /* for calls per time, that time's unit; else NULL */
} Scale;

const Scale *scale_find(Import *import, const char *unit);
void scale_free(Scale *scale);
/* The direction that a figure's names suggest. It is a guess unless the unit settles it. */
Better scale_guess_better(const char *benchmark, const char *metric, const char *unit, bool *is_guess);

/* entry.c */
void entry_free(Entry *entry);
/* Turns the entries into the results of import->run, if one is open, and moves it to import->runs. */
void import_finish_run(Import *import);

/* fit.c */
/* Makes text from a file a valid name of at most `limit` bytes, which still differs from other names. Takes over
 * `text`. NULL for NULL and for blank text. */
char *fit_name(char *text, size_t limit);
/* Drops an object that is larger than metadata may be, with a note that calls it `what`. */
void fit_metadata(Import *import, cJSON **metadata, const char *what);
/* Makes parameters valid, bounded and the same from one run to the next. */
void fit_params(cJSON **params);
/* Appends a run to import->runs, as several if one request cannot hold it. Takes over `run`. */
void fit_run(Import *import, Run *run);
