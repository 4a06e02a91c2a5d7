/* Runs one of the user's shell scripts, such as a build, with no token, and ends all that it has started. */
#pragma once
#include "core/base/error.h"

#define SCRIPT_DEFAULT_TIMEOUT_NS 3600e9

typedef struct {
    const char *text;
    char *const *arguments; /* its "$@", or NULL */
    const char *directory;
    char *const *variables; /* "NAME=VALUE" entries to add to its environment, or NULL */
    GString *output;        /* gets its standard output; NULL sends that the way of its messages */
    double timeout;         /* ns */
    bool show_output;       /* its messages go to standard error; otherwise only an error holds the last of them */
    const char *label;      /* without `show_output`, shown beside the seconds so far */
} Script;

/* Fails unless the script exits with status 0 in time, and on Ctrl-C. */
bool script_run(const Script *script, GError **error);
