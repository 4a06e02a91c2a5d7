/* Runs the git command, with no prompt, no optional lock and no token that it does not need. */
#pragma once
#include "core/base/error.h"

typedef struct {
    const char *directory;  /* NULL for the current one */
    char *const *variables; /* "NAME=VALUE" entries to add to the environment, or NULL */
    gint64 deadline;        /* on g_get_monotonic_time's clock, when git and its children are ended; 0 for none */
    bool interruptible;     /* they are also ended by a signal that process/interrupt.h has caught */
    bool reaches_remote;    /* it gets the forge's tokens, for its credential helper */
} GitCall;

/* Lets git read the repositories in a folder, whoever owns them. A job in a container seldom owns its checkout. */
void git_trust_workspace(const char *folder);

/* Gives standard output without its closing line break, for the caller to free. When git fails, gives NULL, and the
 * error holds what git said. `arguments` ends with NULL. */
char *git_call(const GitCall *call, const char *const *arguments, GError **error);

/* git_output(directory, error, "rev-parse", "HEAD") */
#define git_output(folder, error, ...)                                                                                 \
    git_call(&(GitCall){.directory = (folder)}, (const char *const[]){__VA_ARGS__, NULL}, (error))
