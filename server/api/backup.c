/* A backup of the whole installation, while it runs. */
#include "api/request.h"
#include "store/copy.h"

static bool get_backup(Request *request, GError **error)
{
    int descriptor = store_backup(request->app->store, error);
    if (descriptor < 0)
        return false;
    reply_header(request->exchange, "Content-Disposition", "attachment; filename=\"tailmark.db\"");
    reply_file(request->exchange, "application/vnd.sqlite3", descriptor);
    return true;
}

const Route backup_routes[] = {
    {.method = "GET",
     .path = "/api/v1/backup",
     .access = ACCESS_ADMIN,
     .transaction = NO_TRANSACTION,
     .handle = get_backup},
    {0},
};
