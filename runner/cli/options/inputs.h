/* The PATH... arguments of the commands that read result files, and the options that go with them. */
#pragma once
#include "import/import.h"

/* Adds --format, --unit, --name and --better. Declare the options as `g_auto(ImportOptions) inputs = {0}`. */
void inputs_add_options(ImportOptions *inputs, GOptionContext *options);

/* Reads every path into one list of at least one Run, and prints what was left out. If any path fails, or there is
 * none, the result is NULL, so that nothing of a bad input is posted. */
GPtrArray *inputs_read(const ImportOptions *inputs, char *const *paths, GError **error);
