/* Retention: its rules, what they would remove, and removing it. */
#pragma once
#include "store/history/projects.h"
#include "store/store.h"

/* Ages in days; 0 keeps for ever. */
typedef struct {
    int branch_days; /* of runs on branches that are neither tracked nor protected */
    int sample_days;
} Retention;

Retention retention_load(Db *db, int64_t project);
/* The next pass of the sweep applies them. The project is locked. */
void retention_save(Db *db, int64_t project, Retention rules);

typedef struct {
    int64_t runs, results; /* deleted */
    int64_t thinned_runs;  /* left with their summaries */
    int64_t samples;       /* of both */
    GStrv branches;        /* that lose runs, in order of name; the caller frees it */
} Loss;

/* What would go if the branches in `release` lost their protection too. */
Loss retention_preview(Db *db, const Project *project, Retention rules, char **release);

/* Applies the rules of each project whose pass it is, in small transactions, until `stopping` gives true. Safe on
 * several servers at once. */
bool retention_sweep(Store *store, bool (*stopping)(void), GError **error);
