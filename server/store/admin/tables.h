/* Deleting a project from every table that holds its rows. */
#pragma once
#include "store/store.h"

/* Removes a project with its tokens and settings, which frees its name. The project is locked. */
void project_delete(Db *db, int64_t project);

/* Removes the rest of every deleted project's rows, in small transactions. It goes on where an earlier call left off,
 * and returns early once `stopping` gives true. */
bool projects_purge(Store *store, bool (*stopping)(void), GError **error);
