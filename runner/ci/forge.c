/* Calls a forge's API. */
#include "ci/forge.h"

#define MOST_PAGES 100
#define FORGE_RETRY_LIMITS ((RetryLimits){.unreachable_seconds = 5, .busy_seconds = 65})

/* The first three are lists of variables. */
static const struct {
    const char *base, *repository, *token, *folder, *needs;
} forges[] = {
    [FORGE_GITHUB] = {"GITHUB_API_URL", "CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY GITHUB_REPOSITORY",
                      "GITHUB_TOKEN GH_TOKEN", "repos",
                      "GITHUB_TOKEN, GITHUB_API_URL and GITHUB_REPOSITORY, since the pull request is on GitHub"},
    /* A fork's pipeline runs in the fork, but its merge request lives in the target project. */
    [FORGE_GITLAB] = {"CI_API_V4_URL", "CI_MERGE_REQUEST_PROJECT_ID CI_PROJECT_ID", "GITLAB_TOKEN", "projects",
                      "CI_API_V4_URL, CI_PROJECT_ID, and GITLAB_TOKEN: a personal or project access token with the "
                      "scope 'api', in a variable that is not protected (a job's own token cannot write comments)"},
    [FORGE_GITEA] = {"GITHUB_API_URL", "GITHUB_REPOSITORY", "FORGEJO_TOKEN GITEA_TOKEN GITHUB_TOKEN", "repos",
                     "GITHUB_API_URL, GITHUB_REPOSITORY, and a token in GITEA_TOKEN, FORGEJO_TOKEN or GITHUB_TOKEN"},
};

bool forge_open(ForgeApi *api, Forge forge, GError **error)
{
    if (forge == FORGE_NONE)
        return fail(error, ERROR_INVALID, "this is not a job on GitHub, GitLab, Gitea or Forgejo");
    const char *repository = first_variable(forges[forge].repository), *token = first_variable(forges[forge].token);
    api->base = first_variable(forges[forge].base);
    if (!api->base || !repository || !token)
        return fail(error, ERROR_INVALID, "it needs %s", forges[forge].needs);
    api->repository = g_strjoin("/", api->base, forges[forge].folder, repository, NULL);
    if (!(api->authorization = http_bearer_header(token, error)) ||
        !(api->http = http_new(forge == FORGE_GITLAB ? variable("CI_SERVER_TLS_CA_FILE") : NULL, error)))
        return false;
    http_set_retry_limits(api->http, FORGE_RETRY_LIMITS, NULL);
    return true;
}

void forge_clear(ForgeApi *api)
{
    http_free(api->http);
    g_free(api->authorization);
    g_free(api->repository);
}

cJSON *forge_call(const ForgeApi *api, const char *method, const char *url, const char *body, GError **error)
{
    char *headers[] = {api->authorization, "Accept: application/json", "Content-Type: application/json", NULL};
    HttpRequest request = {
        .method = method, .url = url, .headers = headers, .body = body, .repeatable = !g_str_equal(method, "POST")};
    g_auto(HttpReply) reply = {0};
    return http_send(api->http, &request, &reply, error) ? http_reply_json(&reply, error) : NULL;
}

bool forge_find(const ForgeApi *api, const char *url, bool (*is_wanted)(const cJSON *item, const void *context),
                const void *context, cJSON **found, GError **error)
{
    double first = 0;
    for (int page = 1; page <= MOST_PAGES; page++) {
        g_autofree char *page_url =
            g_strdup_printf("%s%cper_page=100&page=%d", url, strchr(url, '?') ? '&' : '?', page);
        g_autoptr(cJSON) items = forge_call(api, "GET", page_url, NULL, error);
        /* Gitea gives all of a pull request's comments on every page. */
        if (!items || !items->child || json_get_number(items->child, "id") == first)
            return items != NULL;
        first = json_get_number(items->child, "id");
        for (cJSON *item = items->child; item; item = item->next)
            if (is_wanted(item, context)) {
                *found = cJSON_DetachItemViaPointer(items, item);
                return true;
            }
    }
    return true;
}

/* Anybody can open a pull request with the same commit, but only from a repository of their own. */
static bool is_followed(const cJSON *pull, const void *context)
{
    const Ci *ci = context;
    const cJSON *head = json_get(pull, "head");
    const char *source = json_get_string(json_get(head, "repo"), "full_name");
    return json_has_string(head, "sha", ci->commit) &&
           (!source || g_ascii_strcasecmp(source, ci->head_repository) == 0);
}

static bool ask_for_pull_request(Ci *ci, GError **error)
{
    if (!ci->commit || !ci->branch || !ci->head_repository)
        return fail(error, ERROR_INVALID, "the event does not name its commit, branch and repository");
    g_auto(ForgeApi) api = {0};
    if (!forge_open(&api, ci->forge, error))
        return false;
    g_autofree char *head =
        g_strdup_printf("%.*s:%s", (int)strcspn(ci->head_repository, "/"), ci->head_repository, ci->branch);
    g_autofree char *escaped = g_uri_escape_string(head, NULL, false);
    g_autofree char *url = g_strconcat(api.repository, "/pulls?state=open&head=", escaped, NULL);
    g_autoptr(cJSON) pull = NULL;
    if (!forge_find(&api, url, is_followed, ci, &pull, error))
        return false;
    if (!pull)
        return fail(error, ERROR_NOT_FOUND, "no open one has the commit %.12s as its newest", ci->commit);
    char **from_event[] = {&ci->pull_request, &ci->target_branch};
    for (size_t i = 0; i < G_N_ELEMENTS(from_event); i++)
        g_clear_pointer(from_event[i], g_free);
    ci_read_pull_request(ci, pull);
    return true;
}

bool forge_merged_by(const ForgeApi *api, Forge forge, const char *commit, char **number)
{
    static const char *const paths[] = {[FORGE_GITHUB] = "%s/commits/%s/pulls",
                                        [FORGE_GITLAB] = "%s/repository/commits/%s/merge_requests",
                                        [FORGE_GITEA] = "%s/commits/%s/pull"};
    g_autofree char *url = g_strdup_printf(paths[forge], api->repository, commit);
    g_autoptr(GError) problem = NULL;
    g_autoptr(cJSON) reply = forge_call(api, "GET", url, NULL, &problem);
    for (const cJSON *pull = cJSON_IsArray(reply) ? reply->child : reply; pull && !*number; pull = pull->next) {
        const cJSON *id = json_get(pull, forge == FORGE_GITLAB ? "iid" : "number");
        bool ends_in_it = json_has_string(pull, "merge_commit_sha", commit) ||
                          json_has_string(pull, "squash_commit_sha", commit) || json_has_string(pull, "sha", commit);
        if (id && ends_in_it && json_get_string(pull, "merged_at"))
            *number = json_display(id);
    }
    return reply || problem->code == ERROR_NOT_FOUND;
}

bool forge_find_pull_request(Ci *ci, GError **error)
{
    g_autoptr(GError) problem = NULL;
    return !ci->follows_pull_request || ask_for_pull_request(ci, &problem) || ci->pull_request ||
           fail(error, problem->code, "the pull request of the job that started this one was not found: %s",
                problem->message);
}
