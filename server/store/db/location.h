/* What --db names: a SQLite file, or a postgresql:// URL, which may hold a password. */
#pragma once
#include "core/base/error.h"

bool location_is_postgres(const char *location);

/* What to call it in a message. */
const char *location_name(const char *location);

/* Returns a copy of the arguments, and blanks the URLs with a password among the originals, which `ps` shows. */
GStrv location_hide_passwords(char **argv);
