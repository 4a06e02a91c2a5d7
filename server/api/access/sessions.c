/* Signing a browser in and out. */
#include "api/access/sessions.h"
#include "api/access.h"
#include "core/base/limits.h"

#define SESSION_SECONDS (30 * 86400)

static bool describe_session(Db *db, void *context, GError **error)
{
    Request *request = context;
    Caller caller = request->caller;
    g_autoptr(Project) project = caller.project ? project_load(db, caller.project) : NULL;
    JsonWriter *out = &request->out;
    json_writer_clear(out);
    json_begin_object(out, NULL);
    json_bool(out, "signed_in", caller.access >= ACCESS_READ);
    json_bool(out, "admin", caller.access == ACCESS_ADMIN);
    json_string(out, "project", project ? project->name : NULL);
    json_string(out, "scope", access_name(caller.access));
    json_bool(out, "public_read", request->app->public_read);
    json_end_object(out);
    return true;
}

static bool get_session(Request *request, GError **error)
{
    return describe_session(request->db, request, error);
}

/* Believing a false X-Forwarded-Proto only makes its sender's own cookie stricter. */
static bool is_https(const Request *request)
{
    return request->exchange->is_secure || g_str_has_prefix(request->app->url, "https:") ||
           g_strcmp0(exchange_header(request->exchange, "X-Forwarded-Proto"), "https") == 0;
}

static void set_cookie(const Request *request, const char *value, int seconds)
{
    const App *app = request->app;
    g_autofree char *cookie =
        g_strdup_printf("%s=%s; Path=%s; Max-Age=%d; HttpOnly; SameSite=Strict%s", app->cookie_name, value,
                        *app->base_path ? app->base_path : "/", seconds, is_https(request) ? "; Secure" : "");
    reply_header(request->exchange, "Set-Cookie", cookie);
}

typedef struct {
    const char *token, *code; /* one of them is shown */
    const char *old_cookie, *new_cookie;
    Grant grant;
} SignIn;

static bool refuse(const SignIn *attempt, GError **error)
{
    return fail(error, ERROR_UNAUTHORIZED, "%s",
                attempt->token ? "token: it is wrong, revoked or expired"
                               : "code: this link was used already or has expired; 'tailmark login' prints a new one");
}

/* Only a read, so that wrong guesses never hold up the writer. */
static bool verify(Db *db, void *context, GError **error)
{
    SignIn *attempt = context;
    attempt->grant = attempt->token ? token_grant(db, attempt->token) : session_grant(db, SESSION_CODE, attempt->code);
    return attempt->grant.token || refuse(attempt, error);
}

static bool begin_session(Db *db, void *context, GError **error)
{
    const SignIn *attempt = context;
    if (attempt->code && !session_end(db, SESSION_CODE, attempt->code))
        return refuse(attempt, error);
    if (attempt->old_cookie)
        session_end(db, SESSION_COOKIE, attempt->old_cookie);
    session_add(db, SESSION_COOKIE, attempt->new_cookie, attempt->grant.token,
                time_now() + SESSION_SECONDS * INT64_C(1000));
    return true;
}

static bool sign_in(Request *request, GError **error)
{
    g_autofree char *token = NULL;
    g_autofree char *code = NULL;
    if (!access_check_origin(request, error) || !field_text(request->body, "token", LIMIT_NAME_BYTES, &token, error) ||
        !field_text(request->body, "code", LIMIT_NAME_BYTES, &code, error) || !fields_all_read(request->body, error))
        return false;
    if (!token == !code)
        return fail(error, ERROR_INVALID, "body: must hold either a token or a code");

    Store *store = request->app->store;
    g_autofree char *cookie = secret_new("");
    SignIn attempt = {.token = token ? g_strstrip(token) : NULL,
                      .code = code,
                      .old_cookie = exchange_cookie(request->exchange, request->app->cookie_name),
                      .new_cookie = cookie};
    if (!store_read(store, verify, &attempt, error) || !store_write(store, begin_session, &attempt, error))
        return false;
    set_cookie(request, cookie, SESSION_SECONDS);
    request->caller = caller_of(attempt.grant);
    return store_read(store, describe_session, request, error);
}

static bool sign_out(Request *request, GError **error)
{
    const char *cookie = exchange_cookie(request->exchange, request->app->cookie_name);
    if (cookie)
        session_end(request->db, SESSION_COOKIE, cookie);
    set_cookie(request, "", 0);
    return true;
}

char *signin_link(const App *app, Db *db, int64_t token)
{
    g_autofree char *code = secret_new("");
    session_add(db, SESSION_CODE, code, token, time_now() + CODE_MINUTES * INT64_C(60000));
    return g_strdup_printf("%s/signin#%s", app->url, code);
}

/* Takes the token itself, so that a session cannot prolong itself. */
static bool create_code(Request *request, GError **error)
{
    const char *bearer = access_bearer(request);
    int64_t token = bearer ? token_grant(request->db, bearer).token : 0;
    if (!token)
        return fail(error, ERROR_UNAUTHORIZED, "Authorization: a sign-in code needs a token, as 'Bearer TOKEN'");
    g_autofree char *link = signin_link(request->app, request->db, token);
    json_begin_object(&request->out, NULL);
    json_string(&request->out, "code", strrchr(link, '#') + 1);
    json_string(&request->out, "url", link);
    json_int(&request->out, "minutes", CODE_MINUTES);
    json_end_object(&request->out);
    request->status = 201;
    return true;
}

const Route session_routes[] = {
    {"GET", "/api/v1/session", ACCESS_ANYONE, IN_READ, get_session},
    {"POST", "/api/v1/session", ACCESS_ANYONE, NO_TRANSACTION, sign_in, .logs = NOT_LOGGED, .takes_object = true},
    {"DELETE", "/api/v1/session", ACCESS_ANYONE, IN_WRITE, sign_out, .logs = NOT_LOGGED},
    {"POST", "/api/v1/signin-codes", ACCESS_READ, IN_WRITE, create_code, .logs = NOT_LOGGED},
    {0},
};
