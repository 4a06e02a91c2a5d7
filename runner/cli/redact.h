/* The user's secrets: where the token comes from, and keeping it and others out of runs and messages. */
#pragma once
#include "core/model/run.h"

/* Reads TAILMARK_TOKEN, else the file that TAILMARK_TOKEN_FILE names. With neither, *token stays NULL. */
bool token_read(char **token, GError **error);

/* Replaces each Tailmark or forge token, and the credentials in any URL, with "***". *text is owned and may be NULL. */
void redact_text(char **text);

/* The same for all the text of a run. */
void run_redact(Run *run);
