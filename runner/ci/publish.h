/* Which server a command talks to, and posting runs to it.
 *
 *     g_auto(Destination) destination = {0};
 *     destination_add_options(&destination, options);
 */
#pragma once
#include "client/client.h"
#include "core/model/run.h"

typedef struct {
    /* The flags, all owned. destination_client fills those that are NULL from the environment. */
    char *server, *project, *ca_file, *retry_seconds, *busy_seconds;
    bool quiet;           /* posts print no link and no note: for a command with a progress bar of its own */
    bool links_to_stdout; /* the link is the command's output, not a message */
    Client *client;
    char *link; /* to the last run posted */
} Destination;

void destination_clear(Destination *destination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_clear)

void destination_add_options(Destination *destination, GOptionContext *options);

/* Whether --server or TAILMARK_SERVER names a server. */
bool destination_is_set(const Destination *destination);

/* The destination's client, which it keeps and frees. Fails with advice when no server is set. The first call loads
 * libcurl, and sends nothing. */
Client *destination_client(Destination *destination, GError **error);

/* Gives a run with no key one that follows from its content, so that sending it twice makes one run. Unless the run
 * says when it was measured or is of a history, its `writing` and the CI job count too. Call origin_apply first. */
void run_seal(Run *run);
bool run_is_sealed(const Run *run);

/* A hash of all that a run's document says. The caller frees it. */
char *run_digest(const Run *run);

/* Gives a sealed run another key if it has changed since its digest was `before`. That key is the same
 * wherever and whenever the same change is made. */
void run_reseal(Run *run, const char *before);

/* Seals and posts a run, and prints its link. For a dirty or detached run it says so, with the change from the last
 * local run. A run that could not be posted is saved, unless it is `imported`, and the error then ends with the command
 * that posts it later. */
bool publish_run(Destination *destination, Run *run, GError **error);

/* The same for a list, in order. At the first failure, all that is left is saved in one file. */
bool publish_runs(Destination *destination, GPtrArray *runs, GError **error);

/* Saves runs without trying to post them, and adds the command that posts them later to *error, which is set. */
void publish_later(Destination *destination, GPtrArray *runs, GError **error);

/* Writes ("w") or appends ("a") to a path that the user named, which may be a device or a pipe. */
bool output_write(const char *path, const char *mode, const char *text, GError **error);

/* Seals runs and writes them to a file, one a line. */
bool runs_save(GPtrArray *runs, const char *path, GError **error);
