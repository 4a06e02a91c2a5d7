/* The subjects and tags of a clone's commits, read once however many commits are asked about. */
#pragma once
#include "core/base/error.h"

typedef struct CommitNames CommitNames;

/* Runs no git yet. `directory` is NULL for the current one. */
CommitNames *commit_names_new(const char *directory);
void commit_names_free(CommitNames *names);

/* The subject of a commit, by its full hash; NULL if the clone lacks it. It is borrowed. */
const char *commit_subject(CommitNames *names, const char *commit);

/* The names (char *) of the tags on a commit; NULL if there are none. They are borrowed. */
const GPtrArray *commit_tags(CommitNames *names, const char *commit);

/* Takes in a remote's tags, as `git ls-remote --tags` lists them, in place of the clone's. NULL does nothing. */
void commit_names_take_tags(CommitNames *names, const char *listing);
