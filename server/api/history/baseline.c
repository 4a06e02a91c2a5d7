/* The result that another is shown beside. */
#include "api/history/baseline.h"
#include "store/history/branches.h"

static int64_t earlier_on(Db *db, const BaselineSearch *search, int64_t branch)
{
    const RunPlace *run = &search->row->place;
    g_autoptr(Points) points = points_before(db, (HistoryKey){run->project, search->series, branch},
                                             (Place){run->position, run->time, search->result}, search->reach);
    for (size_t i = points->count; i-- > 0;)
        if (!points->items[i].digest.overridden && search->fits(db, run->project, &points->items[i], search->wanted))
            return points->items[i].place.result;
    return 0;
}

int64_t usual_baseline(const Request *request, const BaselineSearch *search)
{
    const Project *project = request->project;
    const RunRow *row = search->row;
    int64_t baseline = 0;
    if (!g_str_equal(row->branch, LOCAL_BRANCH) && !project_tracks(project, row->branch))
        baseline = earlier_on(request->db, search, branch_find(request->db, project->id, project->default_branch));
    return baseline ? baseline : earlier_on(request->db, search, row->place.branch);
}
