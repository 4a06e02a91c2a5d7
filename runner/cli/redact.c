/* Keeps secrets out of runs and messages. */
#include "cli/redact.h"
#include "core/wire/text.h"
#include "measure/ci.h"
#include "measure/environment.h"

#define MASK "***"
#define SHORTEST_SECRET 8 /* anything shorter would match ordinary words */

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
    return true;
}

static void add_secret(GStrvBuilder *secrets, const char *value)
{
    g_autofree char *secret = value ? g_strstrip(g_strdup(value)) : NULL;
    if (secret && strlen(secret) >= SHORTEST_SECRET)
        g_strv_builder_add(secrets, secret);
}

static GStrv find_secrets(void)
{
    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (environment_is_secret(*name) && !g_str_has_suffix(*name, "_FILE"))
            add_secret(secrets, g_getenv(*name));
    g_autofree char *token = NULL;
    token_read(&token, NULL);
    add_secret(secrets, token);
    return g_strv_builder_end(secrets);
}

/* The redacted copy, or NULL when there is nothing to hide. */
static char *redacted(const char *text)
{
    static GStrv secrets;
    static GRegex *credentials;
    if (!secrets)
        secrets = find_secrets();
    char *copy = NULL;
    if (strstr(text, "://") && strchr(text, '@')) {
        if (!credentials)
            credentials = g_regex_new("://[^/?#\\s]+@", G_REGEX_RAW, 0, NULL);
        copy = g_regex_replace_literal(credentials, text, -1, 0, "://" MASK "@", 0, NULL);
    }
    for (char **secret = secrets; *secret; secret++) {
        if (!strstr(copy ? copy : text, *secret))
            continue;
        g_auto(GStrv) parts = g_strsplit(copy ? copy : text, *secret, -1);
        g_free(copy);
        copy = g_strjoinv(MASK, parts);
    }
    return copy;
}

void redact_text(char **text)
{
    char *clean = *text ? redacted(*text) : NULL;
    if (clean) {
        g_free(*text);
        *text = clean;
    }
}

/* cJSON and GLib both allocate with malloc, so a tree's strings can be replaced like any other. */
static void redact_tree(cJSON *node)
{
    for (; node; node = node->next) {
        if (!(node->type & cJSON_StringIsConst))
            redact_text(&node->string);
        if (cJSON_IsString(node) && !(node->type & cJSON_IsReference))
            redact_text(&node->valuestring);
        redact_tree(node->child);
    }
}

void run_redact(Run *run)
{
    redact_text(&run->job_url);
    redact_text(&run->suite);
    redact_tree(run->machine);
    redact_tree(run->environment);
    redact_tree(run->metadata);
    for (guint i = 0; i < run->results->len; i++) {
        Result *result = run->results->pdata[i];
        redact_text(&result->benchmark);
        redact_text(&result->group);
        redact_text(&result->error);
        redact_tree(result->params);
        redact_tree(result->metadata);
    }
}
