/* A suite of commands in an INI file: a [suite] section, and a section for each case. */
#pragma once
#include "core/json/reader.h"

/* Gives what a worker answers to "list", with every value as text. */
cJSON *suite_ini_read(const char *path, GError **error);
