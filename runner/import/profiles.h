/* Reads other tools' folded stacks, and gives them to the results that they belong to. Prints nothing. */
#pragma once
#include "core/model/run.h"

/* Starts as {0}; every pointer is borrowed, and may be NULL. */
typedef struct {
    GStrv files[CALLS_COUNT]; /* each is FILE, or BENCHMARK=FILE */
    char *unit;               /* one of profile_unit_names */
} ProfileFiles;

/* The flags that name those files, for messages and help. */
extern const char *const profile_flag_names[CALLS_COUNT];

/* A file may be gzipped, or "-" for standard input. Appends to `notes` a line (for g_free) on each profile that was
 * shortened. An error names the file and the line. */
bool import_profiles(const ProfileFiles *files, GPtrArray *runs, GPtrArray *notes, GError **error);
