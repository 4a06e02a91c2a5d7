/* Which branch is the default, as far as runs may say, and following it when it is renamed. The project is locked. */
#pragma once
#include "core/model/run.h"
#include "store/history/projects.h"

/* Does for a branch that has become tracked what was not done as its runs arrived. */
void branch_begin_tracking(Db *db, int64_t project, const char *name);

/* Learns from a run that is about to be stored. One that `is_restored` from an export renames nothing. */
void default_branch_follow(Db *db, Project *project, const Run *run, bool is_restored);

/* Undoes the last rename if `after`, which is yet to be saved, has gone back to the former name. */
void default_branch_take_choice(Db *db, const Project *before, Project *after);

/* For a project whose runs were stored without default_branch_follow: works out who set the default, or guesses one. */
void default_branch_review(Db *db, Project *project);
