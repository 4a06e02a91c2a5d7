/* What a format's reader works with. A reader says what its file holds, as entries; units, directions, repeated names,
 * limits and reports are dealt with behind these calls. The first failure sticks and voids the whole input, so a
 * reader checks `import->error` only to stop early. */
#pragma once
#include "import/reader/options.h"

typedef struct Format Format;
typedef struct Stream Stream;

typedef struct {
    const ImportOptions *options;
    const char *path; /* as messages show it */
    bool on_disk;     /* so there may be other files beside it */
    size_t line;      /* the one being read, or 0 */
    Stream *stream;   /* of a long log; else NULL */
    GError *error;
    GPtrArray *runs, *notes;

    /* The run being read. A reader fills in its header. */
    Run *run;
    const Format *format;
    GPtrArray *entries;
    GHashTable *entries_by_key;
    GString *key;  /* room in which to make one */
    size_t logged; /* calls of entry_add_call */

    GHashTable *scales;     /* by unit as written */
    GHashTable *side_files; /* by path */
    char *first_left_out;   /* in this file */
    char opening[32];       /* this file's first words */
    size_t measured;        /* figures taken so far */
    size_t expanded;        /* samples that this file's histograms stand for */
    size_t forgiven;        /* rows of a history that could not be used */
    char *first_forgiven;
} Import;

/* A row of the table in formats.c. A format has the JSON pair of functions, the text pair, or both. */
struct Format {
    const char *name;
    bool (*is_json)(const cJSON *root);
    void (*read_json)(Import *import, cJSON *root); /* once for each value in the file; may take parts of the tree */
    bool (*is_text)(const char *text, const ImportOptions *options);
    void (*read_text)(Import *import, const char *text);
    bool is_scattered; /* one run is spread over many JSON values or files */
    bool is_log;       /* known by its first lines; read_text may get only those, and the rest from import_next_piece */
};

/* Refuses the input. The file and line are put before the message. */
void import_fail(Import *import, const char *format, ...) G_GNUC_PRINTF(2, 3);
void import_note(Import *import, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* In a history: if reading a row has failed the import, leaves the row out and counts it. `entries_before` is how many
 * entries there were before it, when the import had not failed. */
void import_forgive_row(Import *import, guint entries_before);

/* The next whole lines of a log, valid until the next call. NULL at the end. Lines, sheets and XML call it themselves.
 */
const char *import_next_piece(Import *import);

/* The benchmark of figures that name none: --name, or else the file's name. The caller frees it. */
char *import_default_name(const Import *import);

#define FILE_JSON (JSON_PACK | JSON_NON_FINITE | JSON_UNBOUNDED)

/* Parses the JSON value at *offset, as json_parse_next does. On failure it fails the import and gives NULL. */
cJSON *import_parse_json(Import *import, const char *text, size_t length, size_t *offset);

/* Finishes the open run, unless it is one that `format` goes on adding to, and opens one for `format`. */
void import_open_run(Import *import, const Format *format);
/* Finishes the run being read, and starts another. For files that hold several. */
void import_next_run(Import *import);

/* The bytes of a file at a path relative to this file's folder, or NULL if there is none. The caller frees them. */
char *import_side_text(Import *import, const char *relative);
/* The same as JSON, parsed once and owned by `import`. */
const cJSON *import_side_json(Import *import, const char *relative);

/* One benchmark of the file, with all of its metrics. Owned by the Import until its run is finished. */
typedef struct {
    Import *import;
    char *name;

    /* The reader may set these, and the entry then owns them. */
    char *group, *version;
    char *selector; /* what picks it in its own tool, if its name does not */
    cJSON *params, *metadata;
    double clock_step_ns; /* to which the tool rounds times */
    bool under_load;      /* a load generator made its calls */
    bool includes_failed; /* the tool's percentiles or histogram do not leave failed calls out */

    char *key; /* in entries_by_key, which owns it; may be NULL */
    Failures failures;
    GPtrArray *measures;
    guint last_measure;
    char *problem;
    bool failed; /* the tool says so, as opposed to skipping it */
} Entry;

/* A new entry. If its name and parameters turn out to repeat an earlier one's, it gets the parameter "occurrence". */
Entry *entry_new(Import *import, const char *name);
/* The entry that rows of this name and scope (which may be NULL) add up to. *is_new says if this call made it. */
Entry *entry_for(Import *import, const char *name, const char *scope, bool *is_new);

/* The metric of a benchmark's main figure: "time" if its unit is a time or calls per time, else named by its unit. */
#define MAIN_METRIC NULL

/* Adds a figure in the unit that the file gives. Samples outrank summaries, and several summaries give their median.
 * One batch mean makes all of a metric's samples batch means. */
void entry_add(Entry *entry, const char *metric, const char *unit, double value, SampleKind kind);
/* Adds the numbers of a JSON array, and returns how many there were. */
size_t entry_add_array(Entry *entry, const char *metric, const char *unit, cJSON *array, SampleKind kind);
/* Adds samples that the tool has sorted, in an order that is arbitrary but the same each time: sorted, they would look
 * like a workload that keeps slowing down. Reorders `values`. */
void entry_add_sorted(Entry *entry, const char *unit, double *values, size_t n, SampleKind kind);
/* Adds a call of a log. In a run with over IMPORT_LIMIT_LOGGED_SAMPLES of them, they become histograms. A failed call
 * is kept only if it was slow, as core/model/failures.h has it. */
void entry_add_call(Entry *entry, const char *metric, const char *unit, double time, bool failed);
/* Adds `count` calls that took from `low` to `high` to the main metric's histogram, which outranks all else. */
void entry_add_bucket(Entry *entry, const char *unit, double low, double high, double count);
/* Adds a percentile of `count` calls, or of an unknown number with NAN. Does nothing if its value is NAN. Percentiles
 * rank between samples and summaries. */
void entry_add_percentile(Entry *entry, const char *metric, const char *unit, GivenPercentile given, double count);
/* Adds to the counts of calls. An entry whose calls all failed has no figures. */
void entry_count_calls(Entry *entry, double failed, double total);
/* Sets the direction of the metric last added to, where the file states it. Times always improve downwards. */
void entry_set_better(Entry *entry, Better better);

/* Reports that the entry, or a part of it, was left out: because it `failed`, or was skipped or may have been.
 * Figures that were added stay. */
void entry_report(Entry *entry, bool failed, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The kind of a sample that is the mean of this many calls. */
SampleKind kind_of_batch(double calls);

/* Fails the import if every time of some entry is 0, as when a script rounds to a unit that is too coarse. */
void entries_refuse_zero_times(Import *import);
