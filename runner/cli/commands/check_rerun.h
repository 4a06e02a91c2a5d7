/* Repeats suspect benchmarks through another harness, by the command that the user gave on the command line. */
#pragma once
#include "import/import.h"

typedef struct {
    const char *command; /* for the shell */
    const char *output;  /* where it writes its results; NULL for its standard output */
    double timeout;      /* ns; 0 for the default */
} Rerun;

/* Runs the command with `suspects` as its arguments, never as part of its text, and appends its results to `runs`.
 * Results on standard output are read as if they were the file `like`, which gives bare numbers their name. */
bool rerun_suspects(const Rerun *rerun, char *const *suspects, const ImportOptions *inputs, const char *like,
                    GPtrArray *runs, GError **error);
