/* Fetches commits from a clone's origin into a scratch repository, so that the clone itself stays as it is. */
#pragma once
#include "git/command.h"

typedef struct Fetcher Fetcher;

/* Uses the clone's own address and credentials. All of a fetcher's work together ends within `seconds`. */
Fetcher *fetcher_new(const char *directory, bool sha256, double seconds, GError **error);
void fetcher_free(Fetcher *fetcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fetcher, fetcher_free)

/* As git_call, in the scratch repository. */
char *fetcher_call(Fetcher *fetcher, const char *const *arguments, GError **error);

/* Fetches `depth` commits from a hash or ref, and gives their first-parent line as `git rev-list --timestamp --parents`
 * prints it. The caller frees it. */
char *fetcher_history(Fetcher *fetcher, const char *revision, int depth, GError **error);

/* The same for the newest `count` commits of what was fetched last, whichever parents lead to them. */
char *fetcher_all_commits(Fetcher *fetcher, const char *count);

/* The branch that origin's HEAD names, or NULL. The caller frees it. */
char *fetcher_default_branch(Fetcher *fetcher);

/* Origin's tags, as `git ls-remote --tags` prints them, or NULL. The caller frees it. */
char *fetcher_tags(Fetcher *fetcher);
