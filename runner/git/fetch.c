/* Fetches commits into a scratch repository. */
#include "git/fetch.h"
#include "git/settings.h"
#include "process/files.h"

struct Fetcher {
    char *top, *scratch;
    GPtrArray *variables;
    gint64 deadline;
};

char *fetcher_call(Fetcher *fetcher, const char *const *arguments, GError **error)
{
    GitCall call = {fetcher->top, (char **)fetcher->variables->pdata, fetcher->deadline, .reaches_remote = true};
    return git_call(&call, arguments, error);
}

#define fetcher_git(fetcher, error, ...) fetcher_call((fetcher), (const char *const[]){__VA_ARGS__, NULL}, (error))

Fetcher *fetcher_new(const char *directory, bool sha256, double seconds, GError **error)
{
    const char *wanted = "^(" GIT_REMOTE_SETTINGS ")";
    g_autofree char *settings = git_output(directory, NULL, "config", "--local", "--includes", "--get-regexp", wanted);
    if (!settings || !strstr(settings, "remote.origin.url ")) {
        (void)fail(error, ERROR_NOT_FOUND, "the clone has no remote named origin");
        return NULL;
    }
    g_autoptr(Fetcher) fetcher = g_new0(Fetcher, 1);
    fetcher->variables = g_ptr_array_new_null_terminated(0, g_free, true);
    fetcher->deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    if (!(fetcher->top = git_output(directory, error, "rev-parse", "--show-toplevel")) ||
        !(fetcher->scratch = g_dir_make_tmp("tailmark-git-XXXXXX", error)))
        return NULL;

    g_ptr_array_add(fetcher->variables, g_strconcat("GIT_DIR=", fetcher->scratch, NULL));
    g_autofree char *made = fetcher_git(fetcher, error, "init", "--quiet", "--bare",
                                        "--template=", sha256 ? "--object-format=sha256" : "--object-format=sha1");
    git_settings_add(fetcher->variables, settings);
    return made ? g_steal_pointer(&fetcher) : NULL;
}

void fetcher_free(Fetcher *fetcher)
{
    if (!fetcher)
        return;
    if (fetcher->scratch)
        folder_remove(fetcher->scratch);
    g_ptr_array_unref(fetcher->variables);
    g_free(fetcher->scratch);
    g_free(fetcher->top);
    g_free(fetcher);
}

char *fetcher_history(Fetcher *fetcher, const char *revision, int depth, GError **error)
{
    g_autofree char *depth_flag = g_strdup_printf("--depth=%d", depth);
    g_autofree char *fetched = fetcher_git(fetcher, error, "fetch", "--quiet", "--no-tags", "--no-auto-gc",
                                           "--filter=tree:0", depth_flag, "--", "origin", revision);
    return fetched ? fetcher_git(fetcher, error, "rev-list", "--first-parent", "--timestamp", "--parents", "FETCH_HEAD")
                   : NULL;
}

char *fetcher_all_commits(Fetcher *fetcher, const char *count)
{
    return fetcher_git(fetcher, NULL, "rev-list", "--timestamp", "--parents", "-n", count, "FETCH_HEAD");
}

char *fetcher_default_branch(Fetcher *fetcher)
{
    static const char prefix[] = "ref: refs/heads/";
    g_autofree char *listing = fetcher_git(fetcher, NULL, "ls-remote", "--symref", "origin", "HEAD");
    if (!listing || !g_str_has_prefix(listing, prefix))
        return NULL;
    const char *name = listing + strlen(prefix);
    return g_strndup(name, strcspn(name, "\t"));
}

char *fetcher_tags(Fetcher *fetcher)
{
    return fetcher_git(fetcher, NULL, "ls-remote", "--tags", "origin");
}
