/* Retention: its rules, what they would remove, and removing it. `thinned_runs` lists the runs that lost samples. */
#pragma once
#include "store/history/projects.h"
#include "store/store.h"

/* Ages in days; 0 keeps for ever. */
typedef struct {
    int branch_days; /* of runs on branches that are neither tracked nor protected */
    int sample_days;
} Retention;

Retention retention_load(Db *db, int64_t project);
/* The next sweep applies them. The project is locked. */
void retention_save(Db *db, int64_t project, Retention rules);

typedef struct {
    int64_t runs, results;            /* deleted */
    int64_t thinned_runs;             /* left with their summaries */
    int64_t samples, profiles;        /* of both */
    GStrv branches, thinned_branches; /* of each kind of run, in order of name; the caller frees them */
} RetentionPreview;

/* What would go if the branches in `release` lost their protection too. */
RetentionPreview retention_preview(Db *db, const Project *project, Retention rules, char **release);

/* Applies the rules of each project whose sweep is due, in small transactions, until `stopping` gives true. Safe on
 * several servers at once. */
bool retention_sweep(Store *store, bool (*stopping)(void), GError **error);
