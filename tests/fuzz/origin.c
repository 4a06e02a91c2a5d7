/* Fuzzes the reading of git's output and of CI services' variables. Git is never started. */
#include "ci/variables.h"
#include "git/command.h"
#include "git/git.h"
#include "targets.h"
#include <unistd.h>

/* What git answers to each further call. After the last, it fails. */
static char **answers;

char *__wrap_git_call(const GitCall *call, const char *const *arguments, GError **error)
{
    if (answers && *answers)
        return g_strdup(*answers++);
    (void)fail(error, ERROR_INTERNAL, "git failed");
    return NULL;
}

void fuzz_git(const char *text, size_t length)
{
    g_auto(GStrv) all = g_strsplit(text, SEPARATOR, -1);
    answers = all;
    g_autoptr(Checkout) checkout = checkout_open(NULL, NULL);
    if (checkout && checkout->head) {
        checkout_commit_time(checkout, checkout->head);
        g_auto(GStrv) ancestors = checkout_ancestors(checkout, checkout->head);
        g_assert_cmpuint(g_strv_length(ancestors), <=, GIT_ANCESTORS);
        checkout_branch_holds(checkout, "main", checkout->head);
        g_strfreev(checkout_parents(checkout, checkout->head));
        g_free(checkout_resolve(checkout, "HEAD~1"));
        g_free(repository_name(NULL));
    }
    answers = NULL;
}

/* NAME=VALUE lines, and after the separator GitHub's event file. */
void fuzz_ci(const char *text, size_t length)
{
    g_auto(GStrv) parts = g_strsplit(text, SEPARATOR, 2);
    if (!parts[0])
        return;
    const char *event = parts[1] ? parts[1] : "";
    g_autofree char *variables =
        g_strdup_printf("GITHUB_EVENT_PATH=%s\n%s", file_holding(event, strlen(event)), parts[0]);
    g_auto(GStrv) environment = g_strsplit(variables, "\n", -1);
    char **own = environ;
    environ = environment;
    g_autoptr(Ci) ci = ci_detect();
    environ = own;
    const char *names[] = {ci->commit, ci->branch, ci->default_branch, ci->target_branch, ci->pull_request};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_true(!names[i] || (*names[i] && g_utf8_validate(names[i], -1, NULL)));
}
