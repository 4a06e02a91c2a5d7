/* The job that gates pull requests, for each CI service. The manual, the dashboard and the CLI all give this text. */
#pragma once
#include "core/base/error.h"

typedef struct {
    const char *name, *title;
    const char *path;    /* of the job's file, from the repository's root */
    const char *secrets; /* what to set in the service, as a sentence */
    const char *text;    /* for ci_job_text to fill in */
} CiService;

/* Ended by a NULL name. */
extern const CiService ci_services[];

typedef struct {
    const char *server, *branch; /* the server's address, and the default branch */
    const char *project;         /* NULL leaves it to tailmark.ini, which also says what to build and measure */
} CiJob;

#define CI_JOB_EXAMPLE ((CiJob){.server = "https://tailmark.example.com", .branch = "main"})

/* The job as YAML, for the caller to free. Fails on a value that the service would not take as plain text. */
char *ci_job_text(const CiService *service, CiJob job, GError **error);
