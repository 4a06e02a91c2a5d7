/* Making, listing and revoking a project's tokens. */
#include "api/access.h"
#include "core/base/limits.h"

static void token_members(JsonWriter *out, const Token *token)
{
    json_int(out, "id", token->id);
    json_string(out, "name", token->name);
    json_string(out, "scope", access_name(token->can_write ? ACCESS_WRITE : ACCESS_READ));
    json_time(out, "created", token->created);
    json_time(out, "expires", token->expires);
}

static bool list_tokens(Request *request, GError **error)
{
    Page page;
    if (!query_page(request, &page, error))
        return false;
    g_autoptr(GPtrArray) tokens = tokens_list(request->db, request->project_id, page.cursor[0], page.limit + 1);
    JsonWriter *out = &request->out;
    int64_t last = 0;
    json_begin_object(out, NULL);
    json_begin_array(out, "tokens");
    for (guint i = 0; i < MIN(tokens->len, page.limit); i++) {
        const Token *token = tokens->pdata[i];
        json_begin_object(out, NULL);
        token_members(out, token);
        json_end_object(out);
        last = token->id;
    }
    json_end_array(out);
    reply_next(request, &last, tokens->len > page.limit);
    json_end_object(out);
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
    json_begin_object(&request->out, NULL);
    token_members(&request->out, &token);
    json_string(&request->out, "token", secret);
    json_end_object(&request->out);
    request->status = 201;
    return true;
}

static bool revoke_token(Request *request, GError **error)
{
    return token_revoke(request->db, request->project_id, request->id) || not_found(request, "token", error);
}

const Route token_routes[] = {
    {.method = "GET", .path = PROJECT_PATH "/tokens", .access = ACCESS_ADMIN, .handle = list_tokens},
    {.method = "POST",
     .path = PROJECT_PATH "/tokens",
     .access = ACCESS_ADMIN,
     .transaction = IN_WRITE,
     .handle = create_token,
     .takes_object = true,
     .creates_project = true},
    {.method = "DELETE",
     .path = PROJECT_PATH "/tokens/{id}",
     .access = ACCESS_ADMIN,
     .transaction = IN_WRITE,
     .handle = revoke_token},
    {0},
};
