/* A branch's benchmarks as people count them: series that differ only in CPU model or version are one family. */
#pragma once
#include "store/findings/statuses.h"

typedef struct {
    const SeriesStatus *newest;
    GArray *series; /* int64_t: all of them, in rising order */
    bool silent;    /* set by families_mark_silent */
} Family;

typedef struct {
    GArray *items;       /* of Family, in the order of their first series */
    GPtrArray *statuses; /* their owner */
} Families;

Families *families_load(Db *db, int64_t project, int64_t branch);
void families_free(Families *families);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Families, families_free)

/* Marks those that missed their schedule, or that newer runs have lacked for longer than is usual. */
void families_mark_silent(Db *db, int64_t project, int64_t branch, Families *families);
