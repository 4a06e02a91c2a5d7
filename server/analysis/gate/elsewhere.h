/* Tells where a report's benchmarks do have a history, when they have none to be judged by. */
#pragma once
#include "core/report/report.h"
#include "store/history/projects.h"

typedef bool (*MayRead)(const void *caller, const Project *project);

/* Adds notes that name the testbeds, CPUs and branches. If nothing was judged, they also name the other projects that
 * `may_read` allows. */
void elsewhere_note(Db *db, const Project *project, Report *report, MayRead may_read, const void *caller);
