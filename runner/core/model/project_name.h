/* What may name a project. */
#pragma once
#include "core/base/error.h"
#include <string.h>

#define PROJECT_NAME_BYTES 64
#define PROJECT_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

/* The error is "project: " and the rule, and does not repeat the name. */
static inline bool project_name_check(const char *name, GError **error)
{
    size_t length = strspn(name, PROJECT_NAME_CHARACTERS);
    if (g_ascii_isalnum(*name) && !name[length] && length <= PROJECT_NAME_BYTES)
        return true;
    return fail(error, ERROR_INVALID,
                "project: a name has up to %d letters, digits, dots, dashes and underscores, and starts with a letter "
                "or digit",
                PROJECT_NAME_BYTES);
}
