/* Background work. A job is one row of the table in jobs/jobs.c, and has a thread of its own. */
#pragma once
#include "base/app.h"
#include "base/stopping.h"
#include "store/store.h"

typedef struct {
    const char *name;
    int interval_ms; /* from the end of one pass to the start of the next */
    /* One pass. An error is logged, once while it stays the same. A long pass looks at server_is_stopping. */
    bool (*run)(const App *app, GError **error);
} Job;

void jobs_start(const App *app);
/* Waits for the passes under way. */
void jobs_stop(void);
