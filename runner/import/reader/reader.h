/* What a format's reader works with. A reader says what its file holds, as entries; units, directions, repeated names,
 * limits and reports are dealt with behind these calls. The first failure sticks and voids the whole input, so a
 * reader checks `import->error` only to stop early. */
#pragma once
#include "import/reader/options.h"

typedef struct Format Format;

typedef struct {
    const ImportOptions *options;
    const char *path; /* as messages show it */
    bool on_disk;     /* so there may be other files beside it */
    size_t line;      /* the one being read, or 0 */
    GError *error;
    GPtrArray *runs, *notes;

    /* The run being read. A reader fills in its header. */
    Run *run;
    const Format *format;
    GPtrArray *entries;
    GHashTable *entries_by_key;

    GHashTable *scales;     /* by unit as written */
    GHashTable *side_files; /* by path */
    char *first_left_out;   /* in this file */
    char opening[32];       /* this file's first words */
    size_t measured;        /* figures taken so far */
    size_t expanded;        /* samples that this file's histograms stand for */
} Import;

/* A row of the table in formats.c. A format has the JSON pair of functions, the text pair, or both. */
struct Format {
    const char *name;
    bool (*is_json)(const cJSON *root);
    void (*read_json)(Import *import, cJSON *root); /* once for each value in the file; may take parts of the tree */
    bool (*is_text)(const char *text, const ImportOptions *options);
    void (*read_text)(Import *import, const char *text);
    bool is_scattered; /* one run is spread over many JSON values or files */
};

/* Refuses the input. The file and line are put before the message. */
void import_fail(Import *import, const char *format, ...) G_GNUC_PRINTF(2, 3);
void import_note(Import *import, const char *format, ...) G_GNUC_PRINTF(2, 3);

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
    char *group, *version;    /* the reader may set these four, */
    cJSON *params, *metadata; /* and the entry then owns them */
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
/* Sets the direction of the metric last added to, where the file states it. Times always improve downwards. */
void entry_set_better(Entry *entry, Better better);

/* Reports that the entry, or a part of it, was left out: because it `failed`, or was skipped or may have been.
 * Figures that were added stay. */
void entry_report(Entry *entry, bool failed, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The kind of a sample that is the mean of this many calls. */
SampleKind kind_of_batch(double calls);

/* Fails the import if every time of some entry is 0, as when a script rounds to a unit that is too coarse. */
void entries_refuse_zero_times(Import *import);
