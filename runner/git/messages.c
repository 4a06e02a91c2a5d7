/* Reads commits' messages from the clone, or from a scratch repository where the clone lacks them. */
#include "git/messages.h"
#include "git/fetch.h"

#define MOST_COMMITS 1000
#define SHA256_DIGITS 64
#define LOG                                                                                                            \
    "log", "-z", "--format=%H %P%n%B", "--no-show-signature", "--no-mailmap", "--no-notes", "--encoding=UTF-8",        \
        "--ignore-missing", "-n", G_STRINGIFY(MOST_COMMITS)

typedef struct {
    const Checkout *checkout;
    Fetcher *fetcher; /* NULL to read the clone */
    bool is_cut;      /* history may break off */
} Source;

static void message_free(void *data)
{
    CommitMessage *commit = data;
    g_free(commit->hash);
    g_free(commit->message);
    g_free(commit);
}

void commit_messages_clear(CommitMessages *messages)
{
    g_clear_pointer(&messages->since, g_ptr_array_unref);
    g_clear_pointer(&messages->before, g_ptr_array_unref);
}

/* Adds what git lists. Tells whether each of those commits has a parent. */
static bool add_log(GPtrArray *list, Source source, const char *const *arguments)
{
    g_autofree char *log = source.fetcher ? fetcher_call(source.fetcher, arguments, NULL)
                                          : git_call(&(GitCall){source.checkout->directory}, arguments, NULL);
    bool has_parents = true;
    for (const char *entry = log; entry && *entry; entry += strlen(entry) + 1) {
        const char *parents = strchrnul(entry, ' '), *message = strchrnul(entry, '\n');
        CommitMessage commit = {g_strndup(entry, parents - entry), g_utf8_make_valid(message + (*message != 0), -1)};
        g_ptr_array_add(list, g_memdup2(&commit, sizeof commit));
        has_parents &= message > parents + 1;
    }
    return has_parents;
}

/* Where history breaks off, git cannot tell which of a merged branch's commits the base has too. */
static void add_since(GPtrArray *list, Source source, const char *commit, const char *base)
{
    g_autofree char *not_base = g_strconcat("^", base, NULL);
    guint before = list->len;
    if (add_log(list, source, (const char *const[]){LOG, commit, not_base, "--", NULL}) || !source.is_cut)
        return;
    g_ptr_array_set_size(list, (gint)before);
    add_log(list, source, (const char *const[]){LOG, "--first-parent", commit, not_base, "--", NULL});
}

static bool fetch(Fetcher *fetcher, const char *commit)
{
    g_autofree char *line = fetcher ? fetcher_history(fetcher, commit, MOST_COMMITS, NULL) : NULL;
    return line != NULL;
}

CommitMessages commit_messages_read(Checkout *checkout, const char *commit, const char *base, double seconds)
{
    CommitMessages messages = {g_ptr_array_new_with_free_func(message_free),
                               g_ptr_array_new_with_free_func(message_free)};
    g_auto(GStrv) parents = checkout_parents(checkout, commit);
    Source source = {checkout, .is_cut = checkout->shallow || !parents[0]};
    g_autoptr(Fetcher) fetcher = source.is_cut && seconds > 0
                                     ? fetcher_new(checkout->directory, strlen(commit) == SHA256_DIGITS, seconds, NULL)
                                     : NULL;
    Source scratch = {checkout, fetcher, true};
    bool has_commit = fetch(fetcher, commit);
    add_since(messages.since, has_commit ? scratch : source, commit, base);
    /* Origin lacks a merge that the job has made, but has its parents. */
    bool has_base = has_commit || fetch(fetcher, base);
    for (GStrv parent = parents; !has_commit && has_base && *parent; parent++)
        if (fetch(fetcher, *parent))
            add_since(messages.since, scratch, *parent, base);
    add_log(messages.before, has_base ? scratch : source, (const char *const[]){LOG, base, "--", NULL});
    return messages;
}
