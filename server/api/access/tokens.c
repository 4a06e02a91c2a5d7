/* Making, listing and revoking a project's tokens. */
#include "api/access.h"
#include "core/base/limits.h"

/* The secret is given only when the token is new. */
static void token_encode(JsonWriter *out, const Token *token, const char *secret)
{
    json_begin_object(out, NULL);
    json_int(out, "id", token->id);
    json_string(out, "name", token->name);
    json_string(out, "scope", access_name(token->can_write ? ACCESS_WRITE : ACCESS_READ));
    json_time(out, "created", token->created);
    json_time(out, "expires", token->expires);
    if (secret)
        json_string(out, "token", secret);
    json_end_object(out);
}

static bool list_tokens(Request *request, GError **error)
{
    Page page;
    if (!query_page(request, &page, error))
        return false;
    g_autoptr(GPtrArray) tokens = tokens_list(request->db, request->project_id, page.cursor[0], page.limit + 1);
    for (const Token *token; (token = page_step(request, &page, "tokens", tokens, 1));) {
        token_encode(&request->out, token, NULL);
        page.cursor[0] = token->id;
    }
    return true;
}

static bool create_token(Request *request, GError **error)
{
    g_autofree char *name = NULL;
    int scope = -1;
    int64_t now = time_now(), expires = INT64_MAX;
    if (!field_name(request->body, "name", LIMIT_LABEL_BYTES, &name, error) ||
        !field_choice(request->body, "scope", (const char *[]){"read", "write", NULL}, &scope, error) ||
        !field_time(request->body, "expires", &expires, error) || !fields_all_read(request->body, error))
        return false;
    if (!name)
        return fail(error, ERROR_INVALID, "name: is required, to say who or what uses the token");
    if (scope < 0)
        return fail(error, ERROR_INVALID, "scope: is required: read or write");
    if (expires <= now)
        return fail(error, ERROR_INVALID, "expires: is in the past");

    Token token = {.name = name, .can_write = scope, .created = now, .expires = expires == INT64_MAX ? 0 : expires};
    g_autofree char *secret = secret_new(TOKEN_PREFIX);
    token.id = token_add(request->db, request->project->id, &token, secret);
    token_encode(&request->out, &token, secret);
    token_encode(&request->deed.after, &token, NULL);
    request->status = 201;
    return true;
}

static bool revoke_token(Request *request, GError **error)
{
    g_autoptr(GPtrArray) next = tokens_list(request->db, request->project_id, request->id - 1, 1);
    if (!next->len || !token_revoke(request->db, request->project_id, request->id))
        return not_found(request, "token", error);
    token_encode(&request->deed.before, next->pdata[0], NULL);
    return true;
}

const Route token_routes[] = {
    {"GET", PROJECT_PATH "/tokens", ACCESS_ADMIN, IN_READ, list_tokens},
    {"POST", PROJECT_PATH "/tokens", ACCESS_ADMIN, IN_WRITE, create_token, .logs = "token.created",
     .takes_object = true, .creates_project = true},
    {"DELETE", PROJECT_PATH "/tokens/{id}", ACCESS_ADMIN, IN_WRITE, revoke_token, .logs = "token.revoked"},
    {0},
};
