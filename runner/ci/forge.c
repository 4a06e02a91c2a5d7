/* Keeps one comment up to date on GitHub or GitLab. */
#include "ci/forge.h"
#include "client/http.h"

#define GITHUB_COMMENT_CHARACTERS 65536
#define GITLAB_COMMENT_CHARACTERS 1000000
#define MARKER_BYTES 64
#define MOST_PAGES 100
#define FORGE_RETRY_LIMITS ((RetryLimits){.unreachable_seconds = 5, .busy_seconds = 65})

/* What differs between the two APIs. */
typedef struct {
    Http *http;
    char *authorization;
    char *user_url;     /* who the token is */
    char *list_url;     /* lists and creates comments */
    char *comments_url; /* followed by /ID, one comment */
    const char *update_method, *author_key, *name_key;
} Api;

static void api_clear(Api *api)
{
    http_free(api->http);
    g_free(api->authorization);
    g_free(api->user_url);
    g_free(api->list_url);
    g_free(api->comments_url);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Api, api_clear)

size_t forge_comment_room(Forge forge)
{
    return (forge == FORGE_GITLAB ? GITLAB_COMMENT_CHARACTERS : GITHUB_COMMENT_CHARACTERS) - MARKER_BYTES;
}

static bool find_github(Api *api, const char *number, GError **error)
{
    const char *base = variable("GITHUB_API_URL"), *repository = variable("GITHUB_REPOSITORY");
    const char *token = variable("GITHUB_TOKEN") ? variable("GITHUB_TOKEN") : variable("GH_TOKEN");
    if (!base || !repository || !token)
        return fail(error, ERROR_INVALID, "it needs GITHUB_TOKEN, GITHUB_API_URL and GITHUB_REPOSITORY");
    *api = (Api){.user_url = g_strconcat(base, "/user", NULL),
                 .list_url = g_strdup_printf("%s/repos/%s/issues/%s/comments", base, repository, number),
                 .comments_url = g_strdup_printf("%s/repos/%s/issues/comments", base, repository),
                 .update_method = "PATCH",
                 .author_key = "user",
                 .name_key = "login"};
    return (api->authorization = http_bearer_header(token, error)) != NULL;
}

static bool find_gitlab(Api *api, const char *number, GError **error)
{
    /* A fork's pipeline runs in the fork, but its merge request lives in the target project. */
    const char *project = variable("CI_MERGE_REQUEST_PROJECT_ID");
    const char *base = variable("CI_API_V4_URL"), *token = variable("GITLAB_TOKEN");
    if (!project)
        project = variable("CI_PROJECT_ID");
    if (!base || !project || !token)
        return fail(error, ERROR_INVALID,
                    "it needs CI_API_V4_URL, CI_PROJECT_ID, and GITLAB_TOKEN with the scope 'api' (a job's own token "
                    "cannot write comments)");
    char *notes = g_strdup_printf("%s/projects/%s/merge_requests/%s/notes", base, project, number);
    *api = (Api){.user_url = g_strconcat(base, "/user", NULL),
                 .list_url = notes,
                 .comments_url = g_strdup(notes),
                 .update_method = "PUT",
                 .author_key = "author",
                 .name_key = "username"};
    return (api->authorization = http_bearer_header(token, error)) != NULL;
}

static cJSON *call(const Api *api, const char *method, const char *url, const char *body, GError **error)
{
    char *headers[] = {api->authorization, "Accept: application/json", "Content-Type: application/json", NULL};
    HttpRequest request = {
        .method = method, .url = url, .headers = headers, .body = body, .repeatable = !g_str_equal(method, "POST")};
    g_auto(HttpReply) reply = {0};
    return http_send(api->http, &request, &reply, error) ? http_reply_json(&reply, error) : NULL;
}

/* Anybody can paste the marker into a comment of their own. GitHub does not tell a job's token who it is; such a token
 * writes as a bot, never as a user. */
static bool is_own(const Api *api, const cJSON *comment, const cJSON *self)
{
    const cJSON *author = json_get(comment, api->author_key);
    const char *name = json_get_string(self, api->name_key);
    return name ? json_has_string(author, api->name_key, name) : !json_has_string(author, "type", "User");
}

/* Sets *url to the comment's own, if there is one. */
static bool find_comment(const Api *api, const char *marker, char **url, GError **error)
{
    g_autoptr(cJSON) self = call(api, "GET", api->user_url, NULL, NULL);
    for (int page = 1; page <= MOST_PAGES; page++) {
        g_autofree char *page_url = g_strdup_printf("%s?per_page=100&page=%d", api->list_url, page);
        g_autoptr(cJSON) comments = call(api, "GET", page_url, NULL, error);
        if (!comments || !comments->child)
            return comments != NULL;
        const cJSON *comment;
        cJSON_ArrayForEach (comment, comments) {
            const char *body = json_get_string(comment, "body");
            if (body && g_str_has_prefix(body, marker) && is_own(api, comment, self)) {
                *url = g_strdup_printf("%s/%.0f", api->comments_url, json_get_number(comment, "id"));
                return true;
            }
        }
    }
    return true;
}

static char *comment_body(const char *marker, const char *markdown)
{
    g_autofree char *text = g_strconcat(marker, "\n\n", markdown, NULL);
    g_autoptr(cJSON) body = NULL;
    json_set_string(&body, "body", text);
    return json_print(body);
}

bool forge_comment(Forge forge, const char *pull_request, const char *id, const char *markdown, GError **error)
{
    g_auto(Api) api = {0};
    g_autofree char *number = g_uri_escape_string(pull_request, NULL, false);
    if (!(forge == FORGE_GITLAB ? find_gitlab : find_github)(&api, number, error) ||
        !(api.http = http_new(forge == FORGE_GITLAB ? variable("CI_SERVER_TLS_CA_FILE") : NULL, error)))
        return false;
    http_set_retry_limits(api.http, FORGE_RETRY_LIMITS, NULL);

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
    g_autofree char *marker = g_strdup_printf("<!-- tailmark report %.16s -->", digest);
    g_autofree char *body = comment_body(marker, markdown), *existing = NULL;
    if (!find_comment(&api, marker, &existing, error))
        return false;

    g_autoptr(GError) problem = NULL;
    g_autoptr(cJSON) reply = existing ? call(&api, api.update_method, existing, body, &problem) : NULL;
    if (problem && problem->code != ERROR_NOT_FOUND) { /* one that has just been deleted is written anew */
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    if (!reply)
        reply = call(&api, "POST", api.list_url, body, error);
    return reply != NULL;
}
