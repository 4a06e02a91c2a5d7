/* Who is asking, and whether they may. */
#include "api/access.h"

Caller caller_of(Grant grant)
{
    Access access = !grant.token      ? ACCESS_ANYONE
                    : !grant.project  ? ACCESS_ADMIN
                    : grant.can_write ? ACCESS_WRITE
                                      : ACCESS_READ;
    Caller caller = {.access = access, .project = grant.project};
    g_strlcpy(caller.name, grant.name, sizeof caller.name);
    return caller;
}

const char *access_name(Access access)
{
    static const char *const names[] = {[ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_ADMIN] = "admin"};
    return names[access];
}

static bool token_covers(Caller caller, const Project *project)
{
    return !caller.project || (project && project->id == caller.project);
}

Access access_granted(const Request *request, const Project *project)
{
    return token_covers(request->caller, project) ? request->caller.access : ACCESS_ANYONE;
}

Access access_to(const Request *request, const Project *project)
{
    bool is_public = request->app->public_read || (project && project->public_read);
    return MAX(access_granted(request, project), is_public ? ACCESS_READ : ACCESS_ANYONE);
}

/* What follows the scheme in the Authorization header, or NULL. */
static const char *authorization(const Request *request, const char *scheme)
{
    const char *header = exchange_header(request->exchange, "Authorization");
    size_t length = strlen(scheme);
    if (!header || g_ascii_strncasecmp(header, scheme, length) != 0 || header[length] != ' ')
        return NULL;
    const char *rest = header + length + strspn(header + length, " ");
    return *rest ? rest : NULL;
}

const char *access_bearer(const Request *request)
{
    return authorization(request, "Bearer");
}

/* Feed readers can send only a user and a password. One that is no token is a proxy's own, and is passed over. */
static Grant password_grant(const Request *request)
{
    const char *encoded = authorization(request, "Basic");
    if (!encoded)
        return (Grant){0};
    gsize length;
    g_autofree guchar *bytes = g_base64_decode(encoded, &length);
    g_autofree char *pair = g_strndup((const char *)bytes, length);
    const char *colon = pair ? strchr(pair, ':') : NULL;
    return colon ? token_grant(request->db, colon + 1) : (Grant){0};
}

bool access_check_origin(const Request *request, GError **error)
{
    return exchange_header(request->exchange, "X-Tailmark") ||
           fail(error, ERROR_FORBIDDEN, "X-Tailmark: a browser's write must send this header, with the value 1");
}

/* A feed reader sends its password only when challenged. Anywhere else that would open a dialog in browsers. */
static bool unauthorized(const Request *request, const char *cause, GError **error)
{
    bool is_feed = g_str_has_suffix(request->route->path, ".atom");
    reply_header(request->exchange, "WWW-Authenticate",
                 is_feed ? "Basic realm=\"Tailmark\"" : "Bearer realm=\"Tailmark\"");
    return fail(error, ERROR_UNAUTHORIZED, "Authorization: %s", cause);
}

/* A wrong token is refused even where none is needed, so that a job learns of it. An ended session counts as none. */
bool access_identify(Request *request, GError **error)
{
    const char *bearer = access_bearer(request);
    if (bearer) {
        Grant grant = token_grant(request->db, bearer);
        request->caller = caller_of(grant);
        return grant.token || unauthorized(request, "the token is wrong, revoked or expired", error);
    }
    bool only_reads = g_str_equal(request->route->method, "GET");
    const char *cookie = exchange_cookie(request->exchange, request->app->cookie_name);
    Grant grant = cookie ? session_grant(request->db, SESSION_COOKIE, cookie) : (Grant){0};
    if (!grant.token && only_reads)
        grant = password_grant(request);
    request->caller = caller_of(grant);
    return !grant.token || only_reads || access_check_origin(request, error);
}

bool access_check(Request *request, GError **error)
{
    Access needed = request->route->access, held = access_to(request, request->project);
    if (!request->project_name)
        held = MAX(held, request->caller.access);
    if (needed == ACCESS_UNSET)
        return fail(error, ERROR_FORBIDDEN, "path: this route is open to nobody");
    if (held >= needed)
        return true;

    /* No refusal depends on whether the project exists. */
    if (request->caller.access == ACCESS_ANYONE)
        return unauthorized(request, "send a token as 'Bearer TOKEN', or sign in", error);
    if (request->project_name && !token_covers(request->caller, request->project))
        return fail(error, ERROR_FORBIDDEN, "Authorization: the token is for another project than '%s'",
                    request->project_name);
    return fail(error, ERROR_FORBIDDEN, "Authorization: this needs %s, and this is a %s token",
                needed == ACCESS_ADMIN ? "the admin token" : "a write token", access_name(request->caller.access));
}

bool no_such_project(const Request *request, GError **error)
{
    return fail(error, ERROR_NOT_FOUND, "project: there is no project '%s'; the admin's first post creates it",
                request->project_name);
}
