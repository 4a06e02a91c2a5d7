/* Finds a job's comment by a hidden marker, and writes it anew. */
#include "ci/comment.h"
#include "ci/forge.h"

#define GITHUB_COMMENT_CHARACTERS 65536
#define GITLAB_COMMENT_CHARACTERS 1000000
#define MARKER_BYTES 64
#define GITEA_ACTIONS_USER (-2) /* the id under which a job's own token writes */

typedef struct {
    Forge forge;
    const char *marker;
    const cJSON *self; /* who the token is, if the forge tells */
} Search;

size_t comment_room(Forge forge)
{
    return (forge == FORGE_GITLAB ? GITLAB_COMMENT_CHARACTERS : GITHUB_COMMENT_CHARACTERS) - MARKER_BYTES;
}

/* Anybody can paste the marker into a comment of their own. A job's own token may not be told who it is; such a token
 * writes as a bot, never as a user. */
static bool is_own(const cJSON *comment, const void *context)
{
    const Search *search = context;
    const char *body = json_get_string(comment, "body"), *key = search->forge == FORGE_GITLAB ? "username" : "login";
    const cJSON *author = json_get(comment, search->forge == FORGE_GITLAB ? "author" : "user");
    if (!body || !g_str_has_prefix(body, search->marker))
        return false;
    if (json_get_string(search->self, key))
        return json_has_string(author, key, json_get_string(search->self, key));
    return search->forge == FORGE_GITEA ? json_get_number(author, "id") == GITEA_ACTIONS_USER
                                        : !json_has_string(author, "type", "User");
}

static char *comment_body(const char *marker, const char *markdown)
{
    g_autofree char *text = g_strconcat(marker, "\n\n", markdown, NULL);
    g_autoptr(cJSON) body = NULL;
    json_set_string(&body, "body", text);
    return json_print(body);
}

static bool update(const ForgeApi *api, Forge forge, const char *list, double id, const char *body, GError **error)
{
    g_autofree char *url = forge == FORGE_GITLAB ? g_strdup_printf("%s/%.0f", list, id)
                                                 : g_strdup_printf("%s/issues/comments/%.0f", api->repository, id);
    g_autoptr(cJSON) reply = forge_call(api, forge == FORGE_GITLAB ? "PUT" : "PATCH", url, body, error);
    return reply != NULL;
}

bool comment_write(Forge forge, const char *pull_request, const char *id, const char *markdown, GError **error)
{
    g_auto(ForgeApi) api = {0};
    if (!forge_open(&api, forge, error))
        return false;
    g_autofree char *number = g_uri_escape_string(pull_request, NULL, false);
    g_autofree char *list = g_strdup_printf(
        forge == FORGE_GITLAB ? "%s/merge_requests/%s/notes" : "%s/issues/%s/comments", api.repository, number);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
    g_autofree char *marker = g_strdup_printf("<!-- tailmark report %.16s -->", digest);
    g_autofree char *body = comment_body(marker, markdown), *user = g_strconcat(api.base, "/user", NULL);
    g_autoptr(cJSON) self = forge_call(&api, "GET", user, NULL, NULL);
    g_autoptr(cJSON) existing = NULL;
    if (!forge_find(&api, list, is_own, &(Search){forge, marker, self}, &existing, error))
        return false;

    g_autoptr(GError) problem = NULL;
    if (existing && update(&api, forge, list, json_get_number(existing, "id"), body, &problem))
        return true;
    if (problem && problem->code != ERROR_NOT_FOUND) { /* one that has just been deleted is written anew */
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    g_autoptr(cJSON) reply = forge_call(&api, "POST", list, body, error);
    return reply != NULL;
}
