/* Reads counts, times and percentages as people type them in flags, variables and suites. */
#pragma once
#include "core/base/error.h"

/* Each reader leaves *out alone for a NULL text. An error begins with `what`. */
bool parse_count(const char *what, const char *text, int low, int high, int *out, GError **error);
/* "500ms", "2 min", or bare seconds. */
bool parse_duration(const char *what, const char *text, double *ns, GError **error);
/* "30" or "0.5s", from 0 to a day. */
bool parse_wait(const char *what, const char *text, double *seconds, GError **error);
/* "5%" or "5", as 0.05. */
bool parse_percentage(const char *what, const char *text, double *share, GError **error);
