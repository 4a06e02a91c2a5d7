/* Decides whether a run brings archived series back. */
#include "store/intake/revival.h"
#include "store/history/runs.h"

/* Those of the series that are archived, or have one in their family that is. */
static GArray *near_archive(Db *db, int64_t project, const int64_t *series, size_t count)
{
    g_autofree char *list = db_id_list(series, count);
    return rows_to_ids(db_query(db,
                                "SELECT s.id FROM series s WHERE s.project_id = ?1 "
                                "AND s.id IN (SELECT CAST(value AS BIGINT) FROM json_each(?2)) "
                                "AND (s.benchmark, s.params, s.metric, s.unit, s.testbed) IN "
                                "(SELECT benchmark, params, metric, unit, testbed FROM series "
                                "WHERE project_id = ?1 AND archived = 1 AND merged_into IS NULL)",
                                project, list));
}

/* Whether the run is of a commit that the branch has left behind, and that is not past the family's last result. */
static bool is_of_the_past(Db *db, const RunPlace *run, const GPtrArray *family)
{
    g_autoptr(GArray) tip = branch_newest_places(db, run->project, run->branch, 1);
    for (guint i = 0; tip->len && run->position < g_array_index(tip, Place, 0).position && i < family->len; i++) {
        HistoryKey history = {run->project, ((const Series *)family->pdata[i])->id, run->branch};
        g_autoptr(Points) since = points_after(db, history, PLACE_BEFORE(run->position), 1);
        if (since->count)
            return true;
    }
    return false;
}

static bool was_ever_tracked(Db *db, int64_t project, const GPtrArray *family)
{
    for (guint i = 0; i < family->len; i++)
        if (!db_scalar(db, "SELECT provisional FROM series WHERE project_id = ?1 AND id = ?2", project,
                       ((const Series *)family->pdata[i])->id))
            return true;
    return false;
}

static bool others_are_archived(const GPtrArray *family, int64_t id)
{
    for (guint i = 0; i < family->len; i++) {
        const Series *other = family->pdata[i];
        if (other->id != id && !other->archived)
            return false;
    }
    return true;
}

void revival_settle(Db *db, const RunPlace *run, const Arrival *arrival, const int64_t *series, size_t count)
{
    if (arrival->is_restored || !arrival->looked_up)
        return;
    g_autoptr(GArray) ids = near_archive(db, run->project, series, count);
    bool is_stale = false;
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Series) own = series_load(db, run->project, IDS(ids)[i]);
        if (!own)
            continue;
        g_autoptr(GPtrArray) family = series_family(db, run->project, own);
        bool revives =
            arrival->is_tracked ? !is_of_the_past(db, run, family) : !was_ever_tracked(db, run->project, family);
        bool is_new = arrival->first_new && own->id >= arrival->first_new;
        bool archived = !revives && (own->archived || (is_new && others_are_archived(family, own->id)));
        if (archived != own->archived)
            db_exec(db, "UPDATE series SET archived = ?3 WHERE project_id = ?1 AND id = ?2", run->project, own->id,
                    archived);
        is_stale |= archived && arrival->is_tracked;
    }
    if (is_stale)
        project_forget_series(db, run->project); /* so that the next run looks them up, and may revive them */
}
