/* Finds in a project what an export's lines describe, since they hold no ids. */
#pragma once
#include "core/json/fields.h"
#include "store/findings/changes.h"

static inline bool require(bool is_present, const char *key, GError **error)
{
    return is_present || fail(error, ERROR_INVALID, "%s: is required", key);
}

/* The series that the member `series` describes; NULL, with no error, where the project has none like it. */
bool line_find_series(Db *db, int64_t project, const cJSON *members, Series **found, GError **error);

/* Reads a change's series, branch and place into *change, as they are here. *history gets a series and a branch if the
 * project has both, and *own is then the project's own record of that change, if any, for the caller to free. */
bool line_find_change(Db *db, cJSON *members, HistoryKey *history, Change *change, Change **own, GError **error);

/* Adds the entry of an `activity` line to the project's log. *is_new says that the log did not have it. */
bool line_add_activity(Db *db, int64_t project, cJSON *members, bool *is_new, GError **error);
