/* The job that applies retention, and finishes deletions of projects that were cut short. */
#include "store/admin/retention.h"
#include "jobs/jobs.h"
#include "store/admin/tables.h"

static bool run_once(const App *app, GError **error)
{
    return projects_purge(app->store, server_is_stopping, error) &&
           retention_sweep(app->store, server_is_stopping, error);
}

const Job retention_job = {.name = "retention", .interval_ms = 1000, .run = run_once};
