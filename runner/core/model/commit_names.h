/* What people call a run's commit: its subject, and the tags on it and on its ancestors. They can change or be missing
 * with no change to the measurement, so they are no part of a run's key, header or content. */
#pragma once
#include "core/model/run.h"

/* Reads the members "subject" and "tags" of a document's git, after its commit. */
bool commit_names_decode(cJSON *object, Git *git, GError **error);

/* The first line of a commit's message that is not blank, as valid text with no control characters or e-mail
 * addresses. NULL if there is none, or it is past LIMIT_TEXT_BYTES. The caller frees it. */
char *subject_of_message(const char *message);

/* A shallow copy of the run without them, to make a key from. */
static inline Run run_without_commit_names(const Run *run)
{
    Run bare = *run;
    bare.git.subject = NULL;
    bare.git.tags = NULL;
    return bare;
}
