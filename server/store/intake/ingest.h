/* Storing a run: whole or not at all. */
#pragma once
#include "core/model/run.h"
#include "store/store.h"

/* A run on its way into the store. */
typedef struct Ingest Ingest;

/* Borrows the run, and summarises and packs it: most of the work, which needs no transaction. */
Ingest *ingest_prepare(const Run *run);
void ingest_free(Ingest *ingest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ingest, ingest_free)

typedef struct {
    int64_t id;    /* its results have the ids that follow */
    bool repeated; /* the same key and content were stored before, under this id */
    const char *branch;
    const int64_t *series; /* of each result */
} Receipt;

/* Locks the project and stores the run; NULL on failure. The same key with other content is ERROR_CONFLICT. `branch`
 * names the history where that is settled already, as in an export; with NULL the run's git facts decide. The receipt
 * lives as long as `ingest`. */
const Receipt *ingest_store(Db *db, int64_t project, Ingest *ingest, const char *branch, GError **error);
