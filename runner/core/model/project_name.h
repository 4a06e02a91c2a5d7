/* What may name a project. */
#pragma once
#include "core/base/error.h"

#define PROJECT_NAME_BYTES 64
#define PROJECT_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

/* The error is "project: " and the rule, and does not repeat the name. */
bool project_name_check(const char *name, GError **error);
