/* Ancestry, and the order that it gives to history.
 *
 * A measured commit has a position: its time in microseconds, corrected where needed to lie above the position
 * of every known ancestor. So ancestry decides where it is known, and time elsewhere. When a link arrives that
 * contradicts two clocks, the descendants move up, with their runs and points. */
#pragma once
#include "core/model/run.h"
#include "store/db/db.h"

#define POSITION_OF_TIME(ms) ((ms)*1000)

/* A commit and its ancestors as they were posted, with what is stored of them. It borrows `git`, which names a commit.
 * The project is locked, or its lock has been asked for. */
typedef struct Lineage Lineage;
Lineage *lineage_ask(Db *db, int64_t project, const Git *git);
void lineage_free(Lineage *lineage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineage, lineage_free)

/* Records the commit as measured, with its ancestors, and returns its position. `time` stands in for a commit time that
 * is not given. */
int64_t commit_place(Db *db, int64_t project, const Lineage *lineage, int64_t time);

/* Finds the nearest measured commit among `hash` and its known ancestors. Returns its hash, for the caller to free, and
 * sets its position; NULL when there is none. Measured means on any branch. */
char *commit_nearest_measured(Db *db, int64_t project, const char *hash, int64_t *position);

/* Up to `limit` known first parents, nearest first. */
GStrv commit_ancestors(Db *db, int64_t project, const char *hash, int64_t limit);

/* The one commit with runs that is or starts with `prefix`; NULL when there is none or several. The caller frees it. */
char *commit_complete(Db *db, int64_t project, const char *prefix);
