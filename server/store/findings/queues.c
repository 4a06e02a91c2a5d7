/* How much work waits, in all projects. */
#include "store/findings/queues.h"

QueueLengths queue_lengths(Db *db)
{
    int64_t stretch = db_scalar(db, "SELECT count(*) FROM stale");
    return (QueueLengths){stretch, db_scalar(db, "SELECT count(*) FROM deliveries")};
}
