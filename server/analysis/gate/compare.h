/* Compares stored runs, commits and branches. */
#pragma once
#include "core/report/report.h"
#include "store/history/runs.h"

/* One side of a comparison: a run, or all the runs of a commit. */
typedef struct {
    const char *kind;  /* "run", "commit" or "branch" */
    GPtrArray *stored; /* of StoredRun, oldest first; never empty */
    GPtrArray *runs;   /* the Run of each */
    bool is_cut;       /* older runs of the commit were left out */
} Side;

/* Loads "run:ID", "commit:HASH" or "branch:NAME" (its newest commit); with no prefix, whichever of them exists.
 * `testbed` may be NULL. `field` is "base" or "head", and begins any error. Only the head has samples, for budgets. */
Side *side_load(Db *db, const Project *project, const char *field, const char *text, const char *testbed,
                GError **error);
void side_free(Side *side);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Side, side_free)

/* Judges `head` against `base`, by each series' past noise where it has a past. The report borrows `head`. */
Report *compare_sides(Db *db, const Project *project, const Side *base, const Side *head, GError **error);
