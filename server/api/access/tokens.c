/* Making, listing and revoking tokens: a project's, those for several projects, and a person's own. */
#include "api/access.h"
#include "api/access/roles.h"

#define LIMIT_OWN_TOKENS 100
#define ALL_PROJECTS "*"

static void write_reach(Db *db, JsonWriter *out, const Token *token)
{
    g_autoptr(Person) person = token->person ? person_load(db, token->person) : NULL;
    if (person) {
        json_string(out, "owner", person->name);
        return;
    }
    g_autoptr(GArray) rights = rights_load(db, HOLDER_TOKEN, token->id, "[]");
    json_begin_array(out, "projects");
    for (guint i = 0; i < rights->len; i++) {
        int64_t id = g_array_index(rights, Right, i).project;
        g_autoptr(Project) project = id ? project_load(db, id) : NULL;
        if (project || !id)
            json_string(out, NULL, project ? project->name : ALL_PROJECTS);
    }
    json_end_array(out);
}

/* The secret is given only when the token is new. */
static void token_encode(const Request *request, JsonWriter *out, const Token *token, const char *secret)
{
    json_begin_object(out, NULL);
    json_int(out, "id", token->id);
    json_string(out, "name", token->name);
    json_string(out, "scope", access_name(token->scope));
    json_time(out, "created", token->created);
    json_time(out, "expires", token->expires);
    if (!request->project)
        write_reach(request->db, out, token);
    if (secret)
        json_string(out, "token", secret);
    json_end_object(out);
}

static int64_t home_of(const Request *request)
{
    return request->project ? request->project->id : NO_PROJECT;
}

/* With a `person`, this and the next see only that person's tokens. */
static bool list_of(Request *request, int64_t person, GError **error)
{
    Page page;
    if (!query_page(request, &page, error))
        return false;
    g_autoptr(GPtrArray) tokens = tokens_list(request->db, home_of(request), person, page.cursor[0], page.limit + 1);
    for (const Token *token; (token = page_step(request, &page, "tokens", tokens, 1));) {
        token_encode(request, &request->out, token, NULL);
        page.cursor[0] = token->id;
    }
    return true;
}

static bool revoke_of(Request *request, int64_t person, GError **error)
{
    if (!request->project)
        holder_lock(request->db, HOLDER_TOKEN, request->id);
    g_autoptr(Token) token = token_load(request->db, home_of(request), request->id);
    if (!token || (person && token->person != person))
        return not_found(request, "token", error);
    token_encode(request, &request->activity.before, token, NULL);
    holder_log_roles(request, HOLDER_TOKEN, token->id, false);
    roles_remove_holder(request->db, HOLDER_TOKEN, token->id);
    token_revoke(request->db, home_of(request), token->id);
    return true;
}

/* The token gets a role in each of `projects`, which may be NULL. */
static bool create_of(Request *request, int64_t person, const GArray *projects, GError **error)
{
    cJSON *body = request->body;
    g_autoptr(Token) token = g_new0(Token, 1);
    int64_t now = time_now(), expires = INT64_MAX;
    if (!field_name(body, "name", LIMIT_LABEL_BYTES, &token->name, error) ||
        !field_access(body, "scope", request->project ? ACCESS_WRITE : ACCESS_ADMIN, &token->scope, error) ||
        !field_time(body, "expires", &expires, error) || !fields_all_read(body, error))
        return false;
    if (!token->name)
        return fail(error, ERROR_INVALID, "name: is required, to say who or what uses the token");
    if (expires <= now)
        return fail(error, ERROR_INVALID, "expires: is in the past");
    g_autoptr(Token) maker = token_load(request->db, NO_PROJECT, request->caller.grant.token);
    if (maker && maker->expires && expires > maker->expires)
        return fail(error, ERROR_FORBIDDEN, "expires: must be given, and no later than that of the token that asks");

    token->person = person;
    token->created = now;
    token->expires = expires == INT64_MAX ? 0 : expires;
    g_autofree char *secret = secret_new(TOKEN_PREFIX);
    token->id = token_add(request->db, home_of(request), token, secret);
    Role role = {.kind = HOLDER_TOKEN, .holder = token->id, .level = token->scope};
    for (guint i = 0; projects && i < projects->len; i++)
        role_give(request->db, IDS(projects)[i], &role);
    holder_log_roles(request, HOLDER_TOKEN, token->id, true);
    token_encode(request, &request->out, token, secret);
    token_encode(request, &request->activity.after, token, NULL);
    request->status = 201;
    return true;
}

static bool list_tokens(Request *request, GError **error)
{
    return list_of(request, 0, error);
}

static bool revoke_token(Request *request, GError **error)
{
    return revoke_of(request, 0, error);
}

static bool create_token(Request *request, GError **error)
{
    return create_of(request, 0, NULL, error);
}

static int by_id(const void *one, const void *other)
{
    int64_t first = *(const int64_t *)one, second = *(const int64_t *)other;
    return (first > second) - (first < second);
}

static bool create_wide_token(Request *request, GError **error)
{
    g_auto(GStrv) names = NULL;
    if (!field_names(request->body, "projects", DEFAULT_LIST, LIMIT_LABEL_BYTES, &names, error))
        return false;
    if (!names || !*names)
        return fail(error, ERROR_INVALID, "projects: is required: their names, or \"" ALL_PROJECTS "\" for all");
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    for (GStrv name = names; *name; name++) {
        g_autoptr(Project) project = project_find(request->db, *name);
        if (!project && !g_str_equal(*name, ALL_PROJECTS))
            return fail(error, ERROR_NOT_FOUND, "projects: there is no project '%s'", *name);
        int64_t id = project ? project->id : 0;
        g_array_append_val(ids, id);
    }
    g_array_sort(ids, by_id); /* locks are taken in one order: projects by id, then the server's own rows */
    for (guint i = 0; i < ids->len; i++)
        if (IDS(ids)[i])
            project_free(project_lock(request->db, IDS(ids)[i]));
    return create_of(request, 0, ids, error);
}

static bool list_own_tokens(Request *request, GError **error)
{
    return list_of(request, request->caller.person->id, error);
}

static bool revoke_own_token(Request *request, GError **error)
{
    return revoke_of(request, request->caller.person->id, error);
}

static bool create_own_token(Request *request, GError **error)
{
    int64_t person = request->caller.person->id;
    server_lock(request->db);
    g_autoptr(GPtrArray) own = tokens_list(request->db, NO_PROJECT, person, 0, LIMIT_OWN_TOKENS);
    if (own->len == LIMIT_OWN_TOKENS)
        return fail(error, ERROR_CONFLICT, "tokens: a person has at most %d; revoke one first", LIMIT_OWN_TOKENS);
    return create_of(request, person, NULL, error);
}

#define CREATES .logs = "token.created", .takes_object = true
#define REVOKES .logs = "token.revoked"

/* A person's token cannot make another of theirs, which could outgrow its scope. */
const Route token_routes[] = {
    {"GET", PROJECT_PATH "/tokens", ACCESS_ADMIN, IN_READ, list_tokens},
    {"POST", PROJECT_PATH "/tokens", ACCESS_ADMIN, IN_WRITE, create_token, CREATES, .creates_project = true},
    {"DELETE", PROJECT_PATH "/tokens/{id}", ACCESS_ADMIN, IN_WRITE, revoke_token, REVOKES},
    {"GET", "/api/v1/tokens", ACCESS_ADMIN, IN_READ, list_tokens},
    {"POST", "/api/v1/tokens", ACCESS_ADMIN, IN_WRITE, create_wide_token, CREATES},
    {"DELETE", "/api/v1/tokens/{id}", ACCESS_ADMIN, IN_WRITE, revoke_token, REVOKES},
    {"GET", "/api/v1/session/tokens", ACCESS_READ, IN_READ, list_own_tokens, .in_person = true},
    {"POST", "/api/v1/session/tokens", ACCESS_READ, IN_WRITE, create_own_token, CREATES, .in_person = true},
    {"DELETE", "/api/v1/session/tokens/{id}", ACCESS_READ, IN_WRITE, revoke_own_token, REVOKES, .in_person = true},
    {0},
};
