/* Applies the rules of intake to runs that were stored without them: by an earlier version, or by an import. */
#pragma once
#include "store/store.h"

/* Settles who set the default branch, and the line of each tracked branch. The project is locked. */
void branches_review(Db *db, int64_t project);

/* Does that, and reviews dates and matrices, for each project that a migration has marked. */
bool projects_review(Store *store, GError **error);
