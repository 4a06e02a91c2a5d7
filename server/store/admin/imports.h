/* An import under way (the tables `imports`, `held_lines` and `run_origins`). It comes in many requests and may be cut
 * short and run again, so the database remembers it until its last line. The project is locked for each of these. */
#pragma once
#include "store/db/db.h"

/* The numbers are stored. */
typedef enum {
    IMPORT_FIRST, /* the project has never had runs */
    IMPORT_OTHER, /* it has, but none of the export's so far */
    IMPORT_AGAIN, /* it has had the export's history before, so people may have undone what the export says */
} ImportKind;

typedef struct {
    int64_t project, id;
    ImportKind kind;
    char *default_branch; /* this and the next are the export's, and are owned */
    GStrv tracked_branches;
} ImportState;

void import_state_clear(ImportState *state);

/* Each of these replaces *state. The first begins an import, in place of any that was cut short. The second goes on
 * with the one under way, and begins one if there is none. */
void import_begin(Db *db, int64_t project, const char *default_branch, char **tracked_branches, ImportState *state);
void import_resume(Db *db, int64_t project, ImportState *state);
void import_end(Db *db, ImportState *state);

/* Call it for each run of the export, once the project holds it. `was_added` says that it has just been stored. */
void import_note_run(Db *db, ImportState *state, const char *origin, bool was_added);

/* Call it for a run that is being deleted. */
void import_forget_run(Db *db, int64_t project, int64_t run);

/* Whether this import, or an attempt at it that was cut short, brought any run; this result; and every result that a
 * series has in history. */
bool import_brought_any(Db *db, const ImportState *state);
bool import_brought_result(Db *db, const ImportState *state, int64_t result);
bool import_brought_series(Db *db, const ImportState *state, int64_t series);

/* Keeps a line until the end, and gives all that were kept, in order. */
void import_hold_line(Db *db, const ImportState *state, const char *line);
GStrv import_held_lines(Db *db, const ImportState *state);
