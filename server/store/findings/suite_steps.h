/* Steps that a whole suite took. Each is the group of its benchmarks' changes, so it is listed, triaged and announced
 * once. */
#pragma once
#include "store/findings/change.h"

/* The id of the step that a change with a `suite_ratio` is a part of. A change that has been triaged stays with the
 * step that it has. Any other takes the oldest of like place and size, or else a new one. */
int64_t suite_step_of(Db *db, HistoryKey history, const Series *series, const Change *change);

/* Notes that a change asks for its suite's step to be announced. */
void suite_step_mark_to_announce(Db *db, int64_t project, int64_t id, int64_t change);
/* The ids (int64_t) of the changes so noted, one for each step. They are then forgotten. */
GArray *suite_steps_take_to_announce(Db *db, int64_t project);
