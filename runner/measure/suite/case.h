/* One case of a suite, with one value for each of its parameters. Every kind of suite declares its cases alike. */
#pragma once
#include "core/json/reader.h"
#include "measure/sampling/plan.h"

#define MOST_CASES 100000

/* A command's steps outside the clock, in the order that the spawn helper takes them. */
typedef enum { STEP_PREPARE, STEP_SETUP, STEP_VALIDATE, STEP_CLEANUP, STEP_COUNT } Step;

/* Owns every pointer; most may be NULL. */
typedef struct {
    char *id, *version, *group;
    cJSON *params, *metadata;
    GStrv tags;
    int frames;
    int rounds;      /* 0 when the plan decides */
    int warmup;      /* -1 when the plan decides */
    int threads;     /* 0 when it asks for no number */
    double timeout;  /* ns; 0 for none of its own */
    double rate;     /* calls a second; 0 for back to back */
    int concurrency; /* 0 for one call at a time */
    BudgetsByMetric budgets;
    GStrv command; /* only in a suite of commands, like the steps */
    char *steps[STEP_COUNT];
    char *input;         /* the file that the command reads */
    char *exit_statuses; /* those that mean success, with commas between */
} Case;

Case *case_new(const char *id);
/* A copy with other parameters. */
Case *case_copy(const Case *original, const cJSON *params);
void case_free(Case *one);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Case, case_free)

/* Checks a declaration, emptying it, and adds a case for each combination of its parameters' values.
 * Its members: id, version, group, params, tags, metadata, frames, rounds, warmup, threads, timeout, budget, rate,
 * concurrency, and for a command: command, prepare, setup, validate, cleanup, input, exit_status.
 * Any of them may be given as text. */
bool cases_add(GPtrArray *cases, cJSON *declaration, GError **error);

/* What the text of a value stands for: a number where it is one and would be written the same, else a string. */
cJSON *value_from_text(const char *text);

typedef enum { PAIRS_TEXT, PAIRS_VALUES, PAIRS_GRID } PairsKind;

/* Takes a member that is an object, or text such as "a = 1; b = x, y". In a grid, commas make a list of values. */
bool field_pairs(cJSON *object, const char *key, PairsKind kind, cJSON **out, GError **error);
/* Takes a member that is a list of names, or text with commas between them. */
bool field_list(cJSON *object, const char *key, GStrv *out, GError **error);
/* Takes a whole number, also one given as text. */
bool field_count(cJSON *object, const char *key, int low, int high, int *out, GError **error);

/* Read calls a second, and a list of exit statuses. Where `text` is NULL, *out stays as it is. */
bool rate_parse(const char *what, const char *text, double *out, GError **error);
bool exit_statuses_parse(const char *what, const char *text, char **out, GError **error);

/* Splits a command line into words, with the shell's quoting. Refuses what only a shell could carry out. */
bool command_split(const char *line, GStrv *words, GError **error);

/* Refuses parameters that a run document could not hold. The error begins with `what`. */
bool params_check_size(const char *what, const cJSON *params, GError **error);
