/* Applies the rules of intake to runs that were stored without them. */
#include "store/intake/review.h"
#include "store/intake/dates.h"
#include "store/intake/default_branch.h"
#include "store/intake/lines.h"
#include "store/intake/matrix.h"

void branches_review(Db *db, int64_t project_id)
{
    g_autoptr(Project) project = project_load(db, project_id);
    if (!project)
        return;
    default_branch_review(db, project);
    g_autoptr(GPtrArray) branches = branches_list(db, project_id, NULL, 0, INT64_MAX);
    for (guint i = 0; i < branches->len; i++) {
        const Branch *branch = branches->pdata[i];
        if (project_tracks(project, branch->name))
            line_settle(db, project_id, branch->name);
    }
}

static bool find_marked(Db *db, void *project, GError **error)
{
    *(int64_t *)project = db_scalar(db, "SELECT min(id) FROM projects WHERE needs_review = 1");
    return true;
}

static bool review(Db *db, void *context, GError **error)
{
    int64_t id = *(int64_t *)context;
    if (!db_change(db, "UPDATE projects SET needs_review = 0 WHERE id = ?1 AND needs_review = 1", id))
        return true; /* another server was first */
    project_free(project_lock(db, id));
    dates_review(db, id);
    branches_review(db, id);
    g_autoptr(Project) project = project_load(db, id);
    if (project)
        matrix_review(db, project);
    return true;
}

bool projects_review(Store *store, GError **error)
{
    for (int64_t project; store_lookup(store, find_marked, &project, error);) {
        if (!project)
            return true;
        if (!store_write(store, review, &project, error))
            break;
    }
    g_prefix_error(error, "upgrading the stored histories: ");
    return false;
}
