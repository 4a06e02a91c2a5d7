/* The histories of a project: git branches, and the names that run_history_name gives to other runs. */
#pragma once
#include "store/db/db.h"

typedef struct {
    int64_t id;
    char *name;
    int64_t last_run;
} Branch;

/* 0 when nothing was ever posted to it, which is the id of no point. */
int64_t branch_find(Db *db, int64_t project, const char *name);
/* NULL when there is none. The caller frees it. */
char *branch_name(Db *db, int64_t project, int64_t id);

/* Notes a run at `time`, and returns the branch's id. A new branch is created. */
int64_t branch_touch(Db *db, int64_t project, const char *name, int64_t time);

/* Branches whose names contain `search` (which may be NULL), the most recently active first. */
GPtrArray *branches_list(Db *db, int64_t project, const char *search, int64_t offset, int64_t limit);
