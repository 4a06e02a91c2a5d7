/* A suite: its cases, and how to start the process that serves one. A lone command is a suite of one case. */
#pragma once
#include "measure/suite/case.h"

typedef enum {
    SUITE_LONE_COMMAND, /* as typed: no thread setting unless asked for, and no {name} replaced */
    SUITE_COMMANDS,
    SUITE_PROGRAM,
    SUITE_PYTHON,
} SuiteKind;

/* Owns every pointer; all but `cases` may be NULL. */
typedef struct {
    SuiteKind kind;
    char *path;
    char *name, *version;
    char *launcher;  /* as typed */
    char *directory; /* where its cases run; NULL for here */
    GStrv argv;      /* starts its worker; for commands, the words that go before each */
    GStrv variables; /* "NAME=VALUE", for its processes */
    GStrv sources;
    cJSON *sets;
    int threads; /* for cases that ask for no number; 0 leaves the environment as it is */
    GPtrArray *cases;
} Suite;

typedef struct {
    const char *path;
    const char *directory;  /* NULL for here */
    const char *python;     /* a program or a command line; NULL for python3 */
    const char *launcher;   /* a command line to go before the workload's; may be NULL */
    char *const *variables; /* may be NULL */
} SuiteSource;

/* Reads an INI file, or asks a program or a Python file for its cases. Builds none of them. */
Suite *suite_load(const SuiteSource *source, const Plan *plan, GError **error);

/* Takes over `one`. Only the directory and variables of `source` count. */
Suite *suite_of_command(Case *one, const SuiteSource *source);

void suite_free(Suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suite, suite_free)

static inline bool suite_runs_commands(const Suite *suite)
{
    return suite->kind == SUITE_LONE_COMMAND || suite->kind == SUITE_COMMANDS;
}

/* Whether the case names its threads in its own parameters, where no flag changes them. */
bool suite_threads_are_a_parameter(const Suite *suite, const Case *one);

/* The threads that a case is to use; 0 to leave that to the workload. */
int suite_threads(const Suite *suite, const Case *one);

/* The parameters of a case's series, sorted: its own, and any setting but the default. The caller frees them. */
cJSON *suite_params(const Suite *suite, const Case *one);
/* Its ID with those parameters, as people read it. The caller frees it. */
char *suite_label(const Suite *suite, const Case *one);

/* A hash of the benchmark's source files, for the caller to free. NULL if it names none; an error if one is missing. */
char *suite_hash(const Suite *suite, GError **error);
