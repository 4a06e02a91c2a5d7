/* The environment of whatever the runner starts. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Whether a variable of this name holds a Tailmark or forge token, which no workload or build gets. */
bool environment_is_secret(const char *name);

/* This process's environment without any Tailmark or forge token. The caller frees it with g_strfreev. */
GStrv environment_for_child(void);

/* The same with the forges' tokens, which git's credential helpers read. */
GStrv environment_for_fetch(void);

/* Sets each "NAME=VALUE" of `variables`, which may be NULL. Takes over `environment`. */
GStrv environment_with(GStrv environment, char *const *variables);

/* Sets every variable by which numerical libraries size their thread pools. Takes over `environment`. */
GStrv environment_with_threads(GStrv environment, int threads);
