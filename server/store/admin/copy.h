/* Copies a whole installation from one database to another, of either kind. */
#pragma once
#include "store/store.h"

typedef struct {
    int64_t tables, rows;
} Copied;

/* Copies one consistent view of the installation at `source` to the database at `target`, which must hold no project,
 * and reads it back to compare. After a failure the target is as it was. */
bool store_copy_from(const char *source, const char *target, Copied *copied, GError **error);

/* A copy as a SQLite file that has no name: returns its descriptor, or -1. One is made at a time. */
int store_backup(Store *store, GError **error);
