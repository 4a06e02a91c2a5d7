/* Looks commits up in batches that double, since the answer is nearly always among the first few. */
#include "store/history/ancestry.h"
#include "core/json/writer.h"

int64_t ancestry_first_measured(Db *db, int64_t project, int64_t branch, char *const *hashes, size_t count,
                                int64_t *position)
{
    for (size_t first = 0, size = 8; first < count; first += size, size *= 2) {
        JsonWriter out = {0};
        json_begin_array(&out, NULL);
        for (size_t i = first; i < MIN(first + size, count); i++)
            json_string(&out, NULL, hashes[i]);
        json_end_array(&out);
        g_autofree char *list = json_finish(&out);
        /* The + 0 keeps the planner off the index by branch, which would read the whole branch. */
        g_autoptr(Rows) rows = db_query(db,
                                        "SELECT j.key, r.position FROM json_each(?3) j CROSS JOIN runs r "
                                        "WHERE r.project_id = ?1 AND r.commit_hash = j.value AND r.branch_id + 0 = ?2 "
                                        "AND r.excluded IS NULL ORDER BY j.key LIMIT 1",
                                        project, branch, list);
        if (rows_next(rows)) {
            *position = rows_int(rows, 1);
            return (int64_t)first + rows_int(rows, 0);
        }
    }
    return -1;
}
