/* The benchmarks that a check lets regress: by flag, by the pull request's description, by the messages of the commits
 * since the baseline, and by what the pull requests among those commits have recorded on the server. */
#pragma once
#include "ci/origin.h"
#include "client/client.h"

typedef struct {
    GPtrArray *names; /* or globs, masked; its `pdata` ends with NULL */
    GPtrArray *notes; /* a sentence for each that came from a commit or another pull request */
    guint own;        /* how many of the names were known before the search */
    bool has_searched;
} Accepted;

void accepted_clear(Accepted *accepted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Accepted, accepted_clear)

/* After origin_prepare: starts with the job's own names, and has `origin` record them in a pull request's runs. `flags`
 * may be NULL, and so may `client`, here and below. */
void accepted_start(Accepted *accepted, Origin *origin, Client *client, char *const *flags);

/* Adds the names of the commits between `baseline` and the run's. With no baseline among its ancestors, those are a
 * pull request's own commits, or else the one commit. It may fetch, so call it only when something would fail; a second
 * call does nothing. Tells whether a name was added. */
bool accepted_search(Accepted *accepted, Origin *origin, Client *client, const Run *run, const char *baseline);

/* Writes what the search found into the runs of a commit that has landed, so that the server takes its step as
 * accepted. A flag on such a job stands there for every commit, and so says nothing about this one. */
void accepted_record_landed(const Accepted *accepted, GPtrArray *runs);
