/* The environment of whatever the runner starts. */
#pragma once
#include <glib.h>

/* This process's environment without any Tailmark or forge token. The caller frees it with g_strfreev. */
GStrv environment_for_child(void);

/* Sets every variable by which numerical libraries size their thread pools. Takes over `environment`. */
GStrv environment_with_threads(GStrv environment, int threads);
