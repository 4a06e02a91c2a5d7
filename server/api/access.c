/* Who is asking, and whether they may. */
#include "api/access.h"
#include <sodium.h>

Access access_to(const Request *request, const Project *project)
{
    bool is_public = request->app->public_read || (project && project->public_read);
    return MAX(request->caller.access, is_public ? ACCESS_READ : ACCESS_ANYONE);
}

bool access_check(Request *request, GError **error)
{
    const char *given = exchange_header(request->exchange, "Authorization"), *admin = request->app->admin_token;
    g_autofree char *expected = admin && *admin ? g_strconcat("Bearer ", admin, NULL) : NULL;
    bool is_admin =
        given && expected && strlen(given) == strlen(expected) && sodium_memcmp(given, expected, strlen(given)) == 0;
    request->caller = (Caller){.access = is_admin ? ACCESS_ADMIN : ACCESS_ANYONE};
    if (request->route->access != ACCESS_UNSET && access_to(request, request->project) >= request->route->access)
        return true;
    return fail(error, ERROR_UNAUTHORIZED, "Authorization: send a valid token as 'Bearer TOKEN'");
}
