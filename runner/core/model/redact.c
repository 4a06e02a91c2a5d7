/* Keeps secrets out of runs, reports and messages. */
#include "core/model/redact.h"
#include <unistd.h>

/* NAME=WORD as a shell reads it, unless the word takes its value from elsewhere. */
#define ASSIGNMENT "(?<![\\w$-])([A-Za-z_]\\w*=)((?:'[^']*'|\"[^\"$`]*\"|\\\\.|[^\\s'\"\\\\$`;&|<>()])++)(?![$`])"

Secrets *redact_secrets(void)
{
    static Secrets secrets;
    static bool has_environment;
    if (!has_environment)
        secrets_add_all(&secrets, environ);
    has_environment = true;
    return &secrets;
}

void redact_learn_variable(const char *entry)
{
    if (!g_strv_contains((const char *const *)environ, entry)) /* or a commit that was spared would come back */
        secrets_add(redact_secrets(), entry);
}

void redact_learn_parameter(const char *entry)
{
    g_autofree char *variable = g_strconcat(SECRET_PARAMETER, entry, NULL);
    secrets_add(redact_secrets(), variable);
}

static void learn_assignments(const char *script)
{
    static GRegex *assignment;
    if (!assignment)
        assignment = g_regex_new(ASSIGNMENT, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(assignment, script, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autofree char *value = g_shell_unquote(parts[2], NULL);
        g_autofree char *entry = g_strconcat(parts[1], value, NULL);
        /* In lower case, it may as well be an argument such as key=name. */
        (strpbrk(parts[1], G_CSET_a_2_z) ? redact_learn_parameter : redact_learn_variable)(entry);
    }
}

void redact_learn_command(char *const *argv)
{
    bool after_env = false;
    for (; *argv; argv++) {
        if (strchr(*argv, '=') && after_env && **argv != '-')
            redact_learn_variable(*argv);
        else if (strchr(*argv, '='))
            learn_assignments(*argv);
        else if (**argv != '-')
            after_env = g_str_equal(*argv, "env") || g_str_has_suffix(*argv, "/env");
    }
}

static char *allocated(char *text)
{
    if (!text)
        g_error("out of memory");
    return text;
}

static char *masked(const char *text, size_t from)
{
    return allocated(secrets_mask(redact_secrets(), text, from));
}

/* Tells whether the text has changed. GLib and cJSON allocate with malloc, as secrets_mask does. */
static bool mask(char **text)
{
    g_autofree char *clean = *text ? masked(*text, 0) : NULL;
    if (g_strcmp0(clean, *text) == 0)
        return false;
    g_free(*text);
    *text = g_steal_pointer(&clean);
    return true;
}

void redact_text(char **text)
{
    mask(text);
}

char *redact_tail(const char *bytes, size_t length, size_t kept)
{
    g_autofree char *text = g_malloc0(length + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(bytes[i] ? bytes[i] : ' ');
    g_autofree char *tail = masked(text, length - MIN(length, kept));
    return g_utf8_make_valid(tail, -1);
}

static void redact_tree(cJSON *node, bool with_keys)
{
    for (int masked_keys = 0; node; node = node->next) {
        if (with_keys && node->string && !(node->type & cJSON_StringIsConst)) {
            g_autofree char *key = node->string;
            node->string = allocated(secrets_mask_key(redact_secrets(), key, &masked_keys));
        }
        if (cJSON_IsString(node) && !(node->type & cJSON_IsReference))
            mask(&node->valuestring);
        redact_tree(node->child, with_keys || g_strcmp0(node->string, "params") == 0);
    }
}

void redact_values(cJSON *tree)
{
    redact_tree(tree, false);
}

/* Stack by stack, so that no mask can take a weight with it. */
static void redact_profile(Profile **profile)
{
    g_autoptr(Stacks) typical = stacks_new();
    g_autoptr(Stacks) tail = stacks_new();
    bool changed = false;
    for (ProfileCalls calls = 0; *profile && calls < CALLS_COUNT; calls++) {
        g_autoptr(Stacks) stacks = profile_stacks(*profile, calls);
        g_autoptr(GArray) list = stacks ? stacks_list(stacks) : NULL;
        for (guint i = 0; list && i < list->len; i++) {
            g_autofree char *stack = g_strdup(g_array_index(list, Stack, i).stack);
            changed |= mask(&stack);
            stacks_add_folded(calls == CALLS_TAIL ? tail : typical, stack, g_array_index(list, Stack, i).weight);
        }
    }
    if (!changed)
        return;
    ProfileUnit unit = (*profile)->unit;
    profile_free(*profile);
    *profile = profile_new(unit, typical, tail);
}

void result_redact(Result *result)
{
    char **texts[] = {&result->benchmark, &result->group, &result->version,
                      &result->metric,    &result->unit,  &result->error};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        mask(texts[i]);
    for (char **tag = result->tags; tag && *tag; tag++)
        mask(tag);
    redact_tree(result->params, true);
    redact_tree(result->metadata, true);
    redact_profile(&result->profile);
}

void run_redact(Run *run)
{
    Git *git = &run->git;
    if (git->commit)
        secrets_spare_commit(redact_secrets(), git->commit);
    g_autofree char *key = g_strdup(run->key);
    if (mask(&key)) { /* two runs' keys must still differ */
        g_autofree char *revealing = run->key;
        run->key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, revealing, -1);
    }
    char **texts[] = {&run->testbed,         &run->suite,        &run->suite_version, &run->suite_hash,
                      &run->suite_selection, &run->job_url,      &git->branch,        &git->default_branch,
                      &git->target_branch,   &git->pull_request, &git->subject};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        mask(texts[i]);
    for (GStrv name = git->accepted; name && *name; name++)
        mask(name);
    redact_tree(git->tags, true);
    redact_tree(run->machine, true);
    redact_tree(run->environment, true);
    redact_tree(run->metadata, true);
    for (guint i = 0; i < run->results->len; i++)
        result_redact(run->results->pdata[i]);
}
