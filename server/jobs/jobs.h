/* Background work. A job is one row of the table in jobs/jobs.c, and has a thread of its own. */
#pragma once
#include "app.h"

typedef struct {
    const char *name;
    int interval_ms; /* from the end of one turn to the start of the next */
    /* One turn. An error is logged, once while it stays the same. A long turn looks at jobs_stopping. */
    bool (*run)(const App *app, GError **error);
} Job;

void jobs_start(const App *app);
bool jobs_stopping(void);
/* Waits for the turns under way. */
void jobs_stop(void);
