/* Keeps this process's secrets (core/base/secrets.h) out of runs, reports and messages. For one thread. */
#pragma once
#include "core/base/secrets.h"
#include "core/model/run.h"

/* How much of what precedes a text's tail redact_tail needs, to know a secret that the cut goes through. */
#define REDACT_CONTEXT_BYTES (128 << 10)

/* The secrets known so far: at first, those of the environment. */
Secrets *redact_secrets(void);

/* Learns a "NAME=VALUE" of a process that the runner has started. */
void redact_learn_variable(const char *entry);

/* The same for one that describes a run, as --param and --meta give it. */
void redact_learn_parameter(const char *entry);

/* Learns the secrets that a command line sets, as in `env API_TOKEN=...` or a script's `export API_TOKEN=...`. */
void redact_learn_command(char *const *argv);

/* Masks *text, which is owned and may be NULL. Do so before cutting or altering it. */
void redact_text(char **text);

/* The last `kept` of a program's bytes, masked, as valid UTF-8. The caller frees it. */
char *redact_tail(const char *bytes, size_t length, size_t kept);

/* Masks all the text of a run but its commits. */
void run_redact(Run *run);
void result_redact(Result *result);

/* The same for a report or a request, whose keys are Tailmark's own outside "params". `tree` may be NULL. */
void redact_values(cJSON *tree);
