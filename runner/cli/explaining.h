/* Profiles what another command has measured: all of it for --profile, or what was found slower. A failure here is
 * only a note, and changes no verdict and no exit status. */
#pragma once
#include "cli/command.h"
#include "client/client.h"
#include "history/pairing.h"
#include "profile/profiling.h"

typedef enum {
    EXPLAIN_ON_REQUEST = 1 << 0, /* everything, with --profile */
    EXPLAIN_SLOWER = 1 << 1,     /* unless --no-profile */
} ExplainWhen;

/* Starts as {0}. */
typedef struct {
    ExplainWhen when;
    gboolean asked, declined;
    const char *time;
    /* Set by explaining_prepare. */
    bool of_slower;
    double limit; /* ns */
} Explaining;

/* Adds --profile-time, with --profile, --no-profile or both. */
void explaining_add_options(Explaining *explaining, GOptionContext *options, ExplainWhen when);
bool explaining_prepare(Explaining *explaining, GError **error);

/* With --profile, gives each timed result of the run its profile, and shows it. */
void explain_run(const Explaining *explaining, const Program *program, Run *run, FILE *to);

/* Sets the functions of the rows that regressed in a report on the run. Their results get their profiles, and with
 * --profile all do. `client` has the baseline's, or is NULL. */
void explain_report(const Explaining *explaining, const Program *program, Run *run, cJSON *report, Client *client);

/* Whether the result is to be profiled, if it is slower in one build than in another. */
bool explaining_applies(const Explaining *explaining, const Recipe *recipe, const Result *result);

/* A row's "functions" for such a benchmark, or NULL. */
cJSON *explain_step(const Explaining *explaining, const Build *base, const Build *head, Result *benchmark,
                    Statistic statistic);

/* Sets the functions of the slower ones among an array of Pairing. */
void explain_pairings(const Explaining *explaining, const Build *base, const Build *head, GPtrArray *pairings);
