/* Looks through a repository for benchmarks, and for how they are built. */
#pragma once
#include "core/json/reader.h"

/* Gives keys of tailmark.ini with their values, and sets *found to a phrase such as "a Python suite in bench.py". Both
 * are NULL if it finds nothing, and the caller frees them. `top` is the repository's root. */
cJSON *survey_repository(const char *top, char **found);

/* The script that builds the whole repository, as far as its files tell. */
const char *survey_build(const char *top);
