/* What only the CLI can find out about secrets: the token in a file, and which hashes are commits. */
#pragma once
#include "core/model/redact.h"

/* Reads TAILMARK_TOKEN, else the file that TAILMARK_TOKEN_FILE names. With neither, *token stays NULL. */
bool token_read(char **token, GError **error);

/* Why this CI job may have been given no token, or NULL. */
const char *token_advice(void);

/* Adds the token to the secrets, and spares the checkout's recent commits. Call it before anything is masked. */
void redact_prepare(void);
