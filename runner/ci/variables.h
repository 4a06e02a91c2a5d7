/* What a CI service's variables say about the job. */
#pragma once
#include "core/base/error.h"
#include "core/json/reader.h"

typedef enum { FORGE_NONE, FORGE_GITHUB, FORGE_GITLAB, FORGE_GITEA /* and Forgejo */ } Forge;

/* Every string is owned, and NULL where the service does not say. */
typedef struct {
    bool present; /* this is a CI job, of a known service or not */
    Forge forge;  /* where its pull requests are */
    char *commit; /* for a job with no clone; otherwise HEAD is what was built */
    char *branch, *default_branch, *target_branch, *pull_request;
    char *repository; /* its name, without the owner */
    char *queued;     /* the pull request that a merge queue is trying */
    char *job_url;
    char *job;      /* differs between any two jobs, and between two attempts at one */
    GStrv accepted; /* the names on the "Tailmark-Accept:" lines of the pull request's description */
    bool fork, tag;
    bool follows_job;          /* it was started by another job, whose results it may post from any checkout */
    bool follows_pull_request; /* and that job was a pull request's or a fork's, so its results are not to be trusted */
    char *head_repository;     /* "owner/name" of that job's branch */
} Ci;

/* Reads the environment. */
Ci *ci_detect(void);
void ci_free(Ci *ci);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ci, ci_free)

/* The names on a text's "Tailmark-Accept:" lines. `text` may be NULL. The caller frees the list. */
GStrv accept_lines(const char *text);

/* Fills in what `ci` lacks from a pull request in the form that GitHub's events and API give it. */
void ci_read_pull_request(Ci *ci, const cJSON *pull);

/* The folder that the service made for this job's checkouts, or NULL. */
const char *ci_workspace(void);

/* An environment variable, or NULL when it is unset or empty. */
const char *variable(const char *name);

/* The first that is set, of a list with spaces between the names. */
const char *first_variable(const char *names);
