/* Reads each CI service's variables. A service is one function and one row of the table at the end. */
#include "ci/variables.h"
#include "core/base/limits.h"

const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static bool variable_is(const char *name, const char *value)
{
    return variable(name) && g_ascii_strcasecmp(variable(name), value) == 0;
}

static bool variables_differ(const char *one, const char *other)
{
    return variable(one) && variable(other) && !g_str_equal(variable(one), variable(other));
}

const char *first_variable(const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (char **name = each; *name; name++)
        if (variable(*name))
            return variable(*name);
    return NULL;
}

/* The values of all of them, joined. */
static char *joined_variables(const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    GString *joined = g_string_new(NULL);
    for (char **name = each; *name; name++)
        g_string_append_printf(joined, "%s\n", variable(*name) ? variable(*name) : "");
    return g_string_free(joined, false);
}

static const char *without_prefix(const char *text, const char *prefix)
{
    return text && g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

static const char *last_segment(const char *path)
{
    return path && strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* Fills a field that is still empty. */
static void offer(char **field, const char *value)
{
    if (!*field && value && *value)
        *field = g_utf8_make_valid(value, -1);
}

static void offer_branch(char **field, const char *ref)
{
    offer(field, without_prefix(ref, "refs/heads/"));
}

static void offer_pull_request(Ci *ci, const char *text)
{
    g_autofree char *digits = text ? g_strndup(text, strspn(text, "0123456789")) : NULL;
    offer(&ci->pull_request, digits);
}

/* A ref names a branch, a tag or a pull request. */
static void read_ref(Ci *ci, const char *ref)
{
    if (!ref)
        return;
    if (g_str_has_prefix(ref, "refs/tags/"))
        ci->tag = true;
    else if (g_str_has_prefix(ref, "refs/pull/"))
        offer_pull_request(ci, without_prefix(ref, "refs/pull/"));
    else if (!ci->pull_request)
        offer_branch(&ci->branch, ref);
}

/* What a reviewer sees of Markdown. A pull request's template may hold an example in a comment. */
static char *without_comments(const char *text)
{
    GString *shown = g_string_new(NULL);
    for (const char *start, *end; (start = strstr(text, "<!--")) && (end = strstr(start, "-->")); text = end + 3)
        g_string_append_len(shown, text, start - text);
    return g_string_free(g_string_append(shown, text), false);
}

GStrv accept_lines(const char *text)
{
    static const char prefix[] = "tailmark-accept:";
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autofree char *shown = without_comments(text ? text : "");
    g_auto(GStrv) lines = g_strsplit(shown, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *start = *line + strspn(*line, " \t-*+`"); /* a list's item, bold, or code */
        if (g_ascii_strncasecmp(start, prefix, strlen(prefix)) != 0)
            continue;
        bool is_bold = start - *line >= 2 && g_str_has_prefix(start - 2, "**");
        char *name = start + strlen(prefix), *bold_end = is_bold ? g_strrstr(name, "**") : NULL;
        if (bold_end)
            memset(bold_end, ' ', 2);
        g_strstrip(g_strdelimit(name, "`", ' '));
        if (*name && strlen(name) <= LIMIT_NAME_BYTES && g_utf8_validate(name, -1, NULL))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

static cJSON *github_event(void)
{
    g_autofree char *text = NULL;
    gsize length;
    const char *path = variable("GITHUB_EVENT_PATH");
    return path && g_file_get_contents(path, &text, &length, NULL) ? json_parse(text, length, JSON_STRICT, NULL) : NULL;
}

void ci_read_pull_request(Ci *ci, const cJSON *pull)
{
    if (!ci->accepted && json_get(pull, "body"))
        ci->accepted = accept_lines(json_get_string(pull, "body"));
    g_autofree char *number = json_get(pull, "number") ? json_display(json_get(pull, "number")) : NULL;
    offer_pull_request(ci, number);
    offer(&ci->branch, json_get_string(json_get(pull, "head"), "ref"));
    offer(&ci->target_branch, json_get_string(json_get(pull, "base"), "ref"));
}

/* A fork that has been deleted is null. */
static bool is_other_repository(const cJSON *source, const cJSON *event)
{
    const char *name = json_get_string(source, "full_name");
    const char *own = json_get_string(json_get(event, "repository"), "full_name");
    if (!own)
        own = json_get_string(json_get(json_get(json_get(event, "pull_request"), "base"), "repo"), "full_name");
    if (!own)
        own = variable("GITHUB_REPOSITORY");
    if (name && own)
        return g_ascii_strcasecmp(name, own) != 0;
    return cJSON_IsNull(source) || cJSON_IsTrue(json_get(source, "fork"));
}

static void read_workflow_run(Ci *ci, const cJSON *cause, const cJSON *event)
{
    const char *trigger = json_get_string(cause, "event");
    ci->follows_job = true;
    ci->fork = is_other_repository(json_get(cause, "head_repository"), event);
    ci->follows_pull_request = ci->fork || (trigger && g_str_has_prefix(trigger, "pull_request"));
    offer(&ci->commit, json_get_string(cause, "head_sha"));
    offer(&ci->branch, json_get_string(cause, "head_branch"));
    offer(&ci->head_repository, json_get_string(json_get(cause, "head_repository"), "full_name"));
    /* The list is of the pull requests that start from this repository's branch of that name, even for a push. */
    if (ci->follows_pull_request && !ci->fork)
        ci_read_pull_request(ci, cJSON_GetArrayItem(json_get(cause, "pull_requests"), 0));
}

/* On pull_request_target, issue_comment and workflow_run, GITHUB_REF names a branch of the project even though the job
 * is about somebody's pull request, so the event is read first. */
static void read_github_event(Ci *ci, const cJSON *event)
{
    const cJSON *pull = json_get(event, "pull_request"), *issue = json_get(event, "issue");
    const cJSON *cause = json_get(event, "workflow_run");
    offer(&ci->default_branch, json_get_string(json_get(event, "repository"), "default_branch"));
    offer_branch(&ci->target_branch, json_get_string(json_get(event, "merge_group"), "base_ref"));
    if (pull) {
        ci_read_pull_request(ci, pull);
        ci_read_pull_request(ci, event); /* the number also stands at the top */
        ci->fork = is_other_repository(json_get(json_get(pull, "head"), "repo"), event);
    } else if (json_get(issue, "pull_request")) {
        ci_read_pull_request(ci, issue);
    } else if (cause) {
        read_workflow_run(ci, cause, event);
    }
}

/* Gitea and Forgejo set the same variables, and a few of their own. */
static void read_github(Ci *ci)
{
    g_autoptr(cJSON) event = github_event();
    bool is_forgejo = first_variable("FORGEJO_ACTIONS FORGEJO_SERVER_URL") != NULL;
    const char *run = variable(is_forgejo ? "GITHUB_RUN_NUMBER" : "GITHUB_RUN_ID");
    ci->forge = is_forgejo || variable("GITEA_ACTIONS") ? FORGE_GITEA : FORGE_GITHUB;
    offer(&ci->branch, variable("GITHUB_HEAD_REF"));
    offer(&ci->target_branch, variable("GITHUB_BASE_REF"));
    read_github_event(ci, event);
    read_ref(ci, variable("GITHUB_REF"));
    if (variable("GITHUB_SERVER_URL") && variable("GITHUB_REPOSITORY") && run)
        ci->job_url =
            g_strdup_printf("%s/%s/actions/runs/%s", variable("GITHUB_SERVER_URL"), variable("GITHUB_REPOSITORY"), run);
}

static void read_gitlab(Ci *ci)
{
    /* An external pull request is one on GitHub, whose repository GitLab mirrors. */
    bool is_external = variable("CI_EXTERNAL_PULL_REQUEST_IID") && !variable("CI_MERGE_REQUEST_IID");
    ci->forge = is_external ? FORGE_GITHUB : FORGE_GITLAB;
    ci->accepted = accept_lines(variable("CI_MERGE_REQUEST_DESCRIPTION"));
    ci->tag = variable("CI_COMMIT_TAG") != NULL;
    if (!ci->tag)
        offer(&ci->branch, first_variable("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME "
                                          "CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME CI_COMMIT_BRANCH "
                                          "CI_COMMIT_REF_NAME"));
    offer_pull_request(ci, first_variable("CI_MERGE_REQUEST_IID CI_EXTERNAL_PULL_REQUEST_IID"));
    offer(&ci->target_branch,
          first_variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME"));
    offer(&ci->default_branch, variable("CI_DEFAULT_BRANCH"));
    ci->fork =
        variables_differ("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", "CI_MERGE_REQUEST_PROJECT_ID") ||
        variables_differ("CI_MERGE_REQUEST_SOURCE_PROJECT_PATH", "CI_MERGE_REQUEST_PROJECT_PATH") ||
        variables_differ("CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY", "CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY");
}

static void read_jenkins(Ci *ci)
{
    ci->tag = variable("TAG_NAME") != NULL;
    ci->fork = variable("CHANGE_FORK") != NULL;
    offer(&ci->pull_request, variable("CHANGE_ID"));
    offer(&ci->target_branch, variable("CHANGE_TARGET"));
    if (ci->tag)
        return;
    offer(&ci->branch, first_variable("CHANGE_BRANCH BRANCH_NAME"));
    read_ref(ci, without_prefix(without_prefix(variable("GIT_BRANCH"), "refs/remotes/"), "origin/"));
    if (variable_is("BRANCH_IS_PRIMARY", "true"))
        offer(&ci->default_branch, ci->branch);
}

/* "owner/name" of a clone address, whether it is written for https or for ssh. */
static char *repository_path(const char *address)
{
    g_autofree char *lower = g_ascii_strdown(address, -1);
    if (g_str_has_suffix(lower, ".git"))
        *strrchr(lower, '.') = '\0';
    g_auto(GStrv) parts = g_strsplit_set(lower, "/:", -1);
    guint count = g_strv_length(parts);
    return g_strjoinv("/", parts + (count > 2 ? count - 2 : 0));
}

static void read_buildkite(Ci *ci)
{
    const char *branch = variable("BUILDKITE_BRANCH");
    ci->tag = variable("BUILDKITE_TAG") != NULL;
    offer_pull_request(ci, variable("BUILDKITE_PULL_REQUEST"));
    offer(&ci->target_branch, first_variable("BUILDKITE_PULL_REQUEST_BASE_BRANCH BUILDKITE_MERGE_QUEUE_BASE_BRANCH"));
    offer(&ci->default_branch, variable("BUILDKITE_PIPELINE_DEFAULT_BRANCH"));
    if (variable("BUILDKITE_PULL_REQUEST_REPO") && variable("BUILDKITE_REPO")) {
        g_autofree char *source = repository_path(variable("BUILDKITE_PULL_REQUEST_REPO"));
        g_autofree char *own = repository_path(variable("BUILDKITE_REPO"));
        ci->fork = !g_str_equal(source, own);
    }
    if (branch && strchr(branch, ':')) { /* a fork's branch is written "owner:branch" */
        ci->fork = true;
        branch = strchr(branch, ':') + 1;
    }
    if (!ci->tag)
        offer(&ci->branch, branch);
}

static void read_circleci(Ci *ci)
{
    ci->tag = variable("CIRCLE_TAG") != NULL;
    ci->fork = first_variable("CIRCLE_PR_NUMBER CIRCLE_PR_USERNAME") != NULL; /* set for forks alone */
    offer_pull_request(ci, variable("CIRCLE_PR_NUMBER"));
    offer_pull_request(ci, last_segment(variable("CIRCLE_PULL_REQUEST")));
    offer(&ci->branch, variable("CIRCLE_BRANCH"));
}

static void read_azure(Ci *ci)
{
    ci->fork = variable_is("SYSTEM_PULLREQUEST_ISFORK", "true");
    offer_pull_request(ci, first_variable("SYSTEM_PULLREQUEST_PULLREQUESTNUMBER SYSTEM_PULLREQUEST_PULLREQUESTID"));
    offer_branch(&ci->branch, variable("SYSTEM_PULLREQUEST_SOURCEBRANCH"));
    offer_branch(&ci->target_branch, variable("SYSTEM_PULLREQUEST_TARGETBRANCH"));
    read_ref(ci, variable("BUILD_SOURCEBRANCH"));
    if (variable("SYSTEM_COLLECTIONURI") && variable("SYSTEM_TEAMPROJECTID") && variable("BUILD_BUILDID"))
        ci->job_url = g_strdup_printf("%s%s/_build/results?buildId=%s", variable("SYSTEM_COLLECTIONURI"),
                                      variable("SYSTEM_TEAMPROJECTID"), variable("BUILD_BUILDID"));
}

/* Each text is a list of variable names. */
static const struct {
    const char *marker, *commit, *repository, *job_url, *job, *workspace;
    void (*read)(Ci *ci);
} services[] = {
    {.marker = "GITHUB_ACTIONS GITEA_ACTIONS FORGEJO_ACTIONS",
     .commit = "GITHUB_SHA",
     .repository = "GITHUB_REPOSITORY",
     .job_url = "",
     .job = "GITHUB_RUN_ID GITHUB_RUN_ATTEMPT GITHUB_JOB RUNNER_NAME",
     .workspace = "GITHUB_WORKSPACE",
     .read = read_github},
    {.marker = "GITLAB_CI",
     .commit = "CI_COMMIT_SHA",
     .repository = "CI_PROJECT_NAME",
     .job_url = "CI_JOB_URL",
     .job = "CI_JOB_ID",
     .workspace = "CI_PROJECT_DIR",
     .read = read_gitlab},
    {.marker = "BUILDKITE",
     .commit = "BUILDKITE_COMMIT",
     .repository = "BUILDKITE_REPO",
     .job_url = "BUILDKITE_BUILD_URL",
     .job = "BUILDKITE_JOB_ID",
     .workspace = "BUILDKITE_BUILD_CHECKOUT_PATH",
     .read = read_buildkite},
    {.marker = "CIRCLECI",
     .commit = "CIRCLE_SHA1",
     .repository = "CIRCLE_PROJECT_REPONAME",
     .job_url = "CIRCLE_BUILD_URL",
     .job = "CIRCLE_BUILD_NUM CIRCLE_NODE_INDEX",
     .workspace = "CIRCLE_WORKING_DIRECTORY",
     .read = read_circleci},
    {.marker = "BUILD_BUILDURI TF_BUILD",
     .commit = "BUILD_SOURCEVERSION",
     .repository = "BUILD_REPOSITORY_NAME",
     .job_url = "",
     .job = "BUILD_BUILDID SYSTEM_JOBID SYSTEM_JOBATTEMPT",
     .workspace = "PIPELINE_WORKSPACE BUILD_SOURCESDIRECTORY",
     .read = read_azure},
    {.marker = "JENKINS_URL",
     .commit = "GIT_COMMIT",
     .repository = "GIT_URL",
     .job_url = "BUILD_URL",
     .job = "BUILD_TAG NODE_NAME STAGE_NAME",
     .workspace = "WORKSPACE",
     .read = read_jenkins},
};

/* GitHub's queue tries a pull request on the branch gh-readonly-queue/TARGET/pr-NUMBER-HASH. */
static void read_merge_queue(Ci *ci)
{
    static const char prefix[] = "gh-readonly-queue/";
    const char *last = ci->branch && g_str_has_prefix(ci->branch, prefix) ? g_strrstr(ci->branch, "/pr-") : NULL;
    if (!last || last < ci->branch + strlen(prefix) || ci->fork || ci->pull_request)
        return;
    g_autofree char *target = g_strndup(ci->branch + strlen(prefix), last - ci->branch - strlen(prefix));
    g_autofree char *number = g_strndup(last + strlen("/pr-"), strspn(last + strlen("/pr-"), G_CSET_DIGITS));
    offer(&ci->target_branch, target);
    offer(&ci->queued, number);
}

const char *ci_workspace(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++)
        if (first_variable(services[i].marker))
            return first_variable(services[i].workspace);
    return NULL;
}

Ci *ci_detect(void)
{
    Ci *ci = g_new0(Ci, 1);
    ci->present = variable("CI") && !variable_is("CI", "false") && !variable_is("CI", "0");
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++) {
        if (!first_variable(services[i].marker))
            continue;
        ci->present = true;
        services[i].read(ci);
        read_merge_queue(ci);
        if (g_strcmp0(first_variable(services[i].commit), "HEAD") != 0)
            offer(&ci->commit, first_variable(services[i].commit));
        offer(&ci->job_url, first_variable(services[i].job_url));
        offer(&ci->repository, last_segment(first_variable(services[i].repository)));
        if (ci->repository && g_str_has_suffix(ci->repository, ".git"))
            *strrchr(ci->repository, '.') = '\0';
        ci->job = joined_variables(services[i].job);
        break;
    }
    return ci;
}

void ci_free(Ci *ci)
{
    if (!ci)
        return;
    char *texts[] = {ci->commit,  ci->branch, ci->default_branch,  ci->target_branch, ci->pull_request, ci->repository,
                     ci->job_url, ci->job,    ci->head_repository, ci->queued};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(ci->accepted);
    g_free(ci);
}
