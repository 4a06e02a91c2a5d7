/* Reads subjects and tags from git. */
#include "git/names.h"
#include "git/command.h"
#include <string.h>

#define SINGLE_LOOKUPS 8 /* after this many, reading every subject once is cheaper */
#define LOG "log", "--no-show-signature", "--encoding=UTF-8", "--format=%H %s"
#define TAG_PREFIX "refs/tags/"
#define PEELED "^{}"

struct CommitNames {
    char *directory;
    GHashTable *subjects; /* hash -> text */
    GHashTable *tags;     /* hash -> GPtrArray of names; NULL until they are read */
    int lookups;
};

CommitNames *commit_names_new(const char *directory)
{
    CommitNames *names = g_new(CommitNames, 1);
    *names = (CommitNames){g_strdup(directory), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return names;
}

void commit_names_free(CommitNames *names)
{
    g_free(names->directory);
    g_hash_table_unref(names->subjects);
    g_clear_pointer(&names->tags, g_hash_table_unref);
    g_free(names);
}

/* Takes the next line of "HASH TEXT" off a listing, as one allocation that starts with the hash. NULL at the end. */
static char *next_entry(const char **listing, char **text)
{
    if (!*listing || !**listing)
        return NULL;
    const char *end = strchrnul(*listing, '\n');
    char *hash = g_strndup(*listing, end - *listing);
    *listing = end + (*end != '\0');
    *text = hash + strcspn(hash, " \t");
    if (**text)
        *(*text)++ = '\0';
    return hash;
}

const char *commit_subject(CommitNames *names, const char *commit)
{
    if (names->lookups <= SINGLE_LOOKUPS && !g_hash_table_contains(names->subjects, commit)) {
        g_autofree char *listing = ++names->lookups > SINGLE_LOOKUPS
                                       ? git_output(names->directory, NULL, LOG, "--all", "--")
                                       : git_output(names->directory, NULL, LOG, "-1", commit, "--");
        const char *rest = listing;
        for (char *hash, *subject; (hash = next_entry(&rest, &subject));)
            g_hash_table_replace(names->subjects, hash, subject);
    }
    return g_hash_table_lookup(names->subjects, commit);
}

/* An annotated tag is listed twice: with its own hash, which is no commit's, and then peeled, with the commit's. */
void commit_names_take_tags(CommitNames *names, const char *listing)
{
    if (!listing)
        return;
    g_clear_pointer(&names->tags, g_hash_table_unref);
    names->tags = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (char *entry, *ref; (entry = next_entry(&listing, &ref));) {
        g_autofree char *hash = entry;
        if (!g_str_has_prefix(ref, TAG_PREFIX) || !g_utf8_validate(ref, -1, NULL))
            continue;
        if (g_str_has_suffix(ref, PEELED))
            ref[strlen(ref) - strlen(PEELED)] = '\0';
        GPtrArray *tags = g_hash_table_lookup(names->tags, hash);
        if (!tags)
            g_hash_table_insert(names->tags, g_strdup(hash), tags = g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(tags, g_strdup(ref + strlen(TAG_PREFIX)));
    }
}

const GPtrArray *commit_tags(CommitNames *names, const char *commit)
{
    if (!names->tags) {
        g_autofree char *listing = git_output(names->directory, NULL, "show-ref", "--tags", "--dereference");
        commit_names_take_tags(names, listing ? listing : ""); /* it fails where there are none */
    }
    return g_hash_table_lookup(names->tags, commit);
}
