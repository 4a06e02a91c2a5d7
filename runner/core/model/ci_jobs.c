/* The texts of the CI jobs, and filling them in. */
#include "core/model/ci_jobs.h"
#include "core/model/project_name.h"

/* The script is whole before it runs, and a failed download fails the line. */
#define INSTALL "script=$(curl -fsSL \"$TAILMARK_SERVER/install.sh\") && sh -c \"$script\""

/* <NAME> stands for a value. A line whose value is absent is left out. */
#define ACTIONS_JOB(events, permissions, runner)                                                                       \
    "name: Benchmarks\n"                                                                                               \
    "on:\n"                                                                                                            \
    "  push: {branches: [<branch>]}\n"                                                                                 \
    "  pull_request:\n" events permissions "jobs:\n"                                                                   \
    "  benchmarks:\n"                                                                                                  \
    "    runs-on: " runner "\n"                                                                                        \
    "    env:\n"                                                                                                       \
    "      TAILMARK_SERVER: <server>\n"                                                                                \
    "      TAILMARK_PROJECT: <project>\n"                                                                              \
    "    steps:\n"                                                                                                     \
    "      - uses: actions/checkout@v4\n"                                                                              \
    "      - run: " INSTALL "\n"                                                                                       \
    "      - run: tailmark check --post --comment\n"                                                                   \
    "        env:\n"                                                                                                   \
    "          TAILMARK_TOKEN: ${{ secrets.TAILMARK_TOKEN }}\n"                                                        \
    "          GITHUB_TOKEN: ${{ github.token }}\n"

#define PERMISSIONS "permissions: {contents: read, pull-requests: write}\n"
#define ACTIONS_SECRET "Save a write token of the project as the repository's Actions secret TAILMARK_TOKEN."

/* GitLab goes on after a line whose first command has failed, and so needs the `exit`. */
static const char gitlab_job[] = "benchmarks:\n"
                                 "  rules:\n"
                                 "    - if: $CI_PIPELINE_SOURCE == \"merge_request_event\"\n"
                                 "    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH\n"
                                 "  variables:\n"
                                 "    TAILMARK_SERVER: <server>\n"
                                 "    TAILMARK_PROJECT: <project>\n"
                                 "  script:\n"
                                 "    - " INSTALL " && PATH=$HOME/.local/bin:$PATH || exit\n"
                                 "    - tailmark check --post --comment --report-file junit=benchmarks.xml\n"
                                 "  artifacts:\n"
                                 "    when: always\n"
                                 "    reports: {junit: benchmarks.xml}\n";

const CiService ci_services[] = {
    {"github", "GitHub Actions", ".github/workflows/benchmarks.yml", ACTIONS_SECRET,
     ACTIONS_JOB("  merge_group:\n", PERMISSIONS, "ubuntu-latest")},
    {"gitlab", "GitLab", ".gitlab-ci.yml",
     "Add two CI/CD variables, masked and not protected: TAILMARK_TOKEN, a write token of the project, and "
     "GITLAB_TOKEN, a personal or project access token with the scope 'api'.",
     gitlab_job},
    {"gitea", "Gitea", ".gitea/workflows/benchmarks.yml", ACTIONS_SECRET,
     ACTIONS_JOB("", PERMISSIONS, "ubuntu-latest")},
    {"forgejo", "Forgejo", ".forgejo/workflows/benchmarks.yml", ACTIONS_SECRET, ACTIONS_JOB("", "", "docker")},
    {0},
};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0);
}

/* A value as YAML reads it back: bare where that is safe, since 1.10 would be a number and `on` a truth value. */
static char *scalar(const char *text)
{
    if (!text || (matches("^[A-Za-z](?:[\\w ./=-]|:(?=\\S))*(?<! )$", text) &&
                  !matches("(?i)^(y|n|yes|no|on|off|true|false|null)$", text)))
        return g_strdup(text);
    GString *quoted = g_string_new(text);
    g_string_replace(quoted, "'", "''", 0);
    return g_string_free(g_string_append_c(g_string_prepend_c(quoted, '\''), '\''), false);
}

/* In Actions' lists of branches, these characters make a pattern. */
static char *branch_pattern(const char *branch)
{
    GString *pattern = g_string_new(NULL);
    for (const char *c = branch; *c; c++)
        g_string_append_printf(pattern, "%s%c", strchr("*?+[]!", *c) ? "\\" : "", *c);
    return g_string_free(pattern, false);
}

static bool check_job(CiJob job, GError **error)
{
    if (!matches("^https?://[][A-Za-z0-9.:_-]+(/[A-Za-z0-9._~%-]+)*/?$", job.server))
        return fail(error, ERROR_INVALID, "server: must look like https://HOST[:PORT][/PATH]");
    if (!g_utf8_validate(job.branch, -1, NULL) || matches("^$|[\\p{C}\\v]|\\$\\{\\{", job.branch))
        return fail(error, ERROR_INVALID, "branch: must be one line of text, with no ${{ in it");
    return !job.project || project_name_check(job.project, error);
}

static void append_line(GString *out, const char *line, const char *const values[][2])
{
    const char *open = strchr(line, '<');
    while (open && values[1][0] && !g_str_has_prefix(open, values[0][0]))
        values++;
    g_autofree char *value = open ? scalar(values[0][1]) : NULL;
    if (value)
        g_string_append_printf(out, "%.*s%s%s\n", (int)(open - line), line, value, open + strlen(values[0][0]));
    else if (!open && *line)
        g_string_append_printf(out, "%s\n", line);
}

char *ci_job_text(const CiService *service, CiJob job, GError **error)
{
    if (!check_job(job, error))
        return NULL;
    g_autofree char *server = g_strndup(job.server, strlen(job.server) - g_str_has_suffix(job.server, "/"));
    g_autofree char *branch = branch_pattern(job.branch);
    const char *const values[][2] = {{"<server>", server}, {"<branch>", branch}, {"<project>", job.project}, {0}};
    GString *out = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(service->text, "\n", -1);
    for (char **line = lines; *line; line++)
        append_line(out, *line, values);
    return g_string_free(out, false);
}
