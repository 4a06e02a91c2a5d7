/* Finds the token, and completes the list of secrets. */
#include "ci/token.h"
#include "ci/variables.h"
#include "core/base/text.h"
#include "git/command.h"

#define SPARED_COMMITS "--max-count=1000"

bool token_read(char **token, GError **error)
{
    const char *path = variable("TAILMARK_TOKEN_FILE");
    g_autofree char *text = g_strdup(variable("TAILMARK_TOKEN"));
    if (!text && path && !g_file_get_contents(path, &text, NULL, error)) {
        g_prefix_error(error, "TAILMARK_TOKEN_FILE: ");
        return false;
    }
    if (!text)
        return true;
    const char *start = skip_blanks(skip_byte_order_mark(g_strchomp(text)));
    *token = *start ? g_strdup(start) : NULL;
    g_autofree char *entry = g_strconcat("TAILMARK_TOKEN=", start, NULL);
    secrets_add(redact_secrets(), entry);
    return true;
}

const char *token_advice(void)
{
    g_autoptr(Ci) ci = ci_detect();
    if (ci->fork && !ci->follows_job)
        return "A fork's job gets no secret: open the project for reading, and leave out --post";
    if (g_strcmp0(variable("GITHUB_ACTOR"), "dependabot[bot]") == 0)
        return "Dependabot's jobs get only its own secrets: save TAILMARK_TOKEN among those too";
    if (variable("GITLAB_CI") && g_strcmp0(variable("CI_COMMIT_REF_PROTECTED"), "true") != 0)
        return "GitLab keeps protected variables from merge requests and unprotected branches: clear "
               "'Protect variable' for TAILMARK_TOKEN, under Settings > CI/CD > Variables";
    return NULL;
}

void redact_prepare(void)
{
    /* A pipe can be read only once, and that is for the client. */
    const char *path = variable("TAILMARK_TOKEN_FILE");
    g_autofree char *token = NULL;
    if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        token_read(&token, NULL);
    if (!secrets_may_hold_commit(redact_secrets()))
        return;
    g_autofree char *listing = git_output(NULL, NULL, "rev-list", SPARED_COMMITS, "HEAD", "--");
    g_auto(GStrv) commits = g_strsplit(listing ? listing : "", "\n", -1);
    for (char **commit = commits; *commit; commit++)
        secrets_spare_commit(redact_secrets(), *commit);
}
