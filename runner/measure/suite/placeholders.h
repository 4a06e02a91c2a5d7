/* Fills in the {parameters} and {scratch} of an INI case. */
#pragma once
#include "core/json/reader.h"

/* Replaces each {NAME} that names a member of `values`, in one pass; other braces stay. With `for_shell`, a value is
 * quoted to suit its place, so that the shell reads it as the same text. The caller frees the result. */
char *placeholders_fill(const char *text, const cJSON *values, bool for_shell);
