/* Reads a commit's subject and tags. */
#include "core/model/commit_names.h"
#include "core/base/limits.h"
#include "core/base/secrets.h"
#include "core/base/text.h"
#include "core/json/fields.h"

/* A whole word only, so that a URL's credentials are still recognised, and so is a package such as lib@1.2. */
#define EMAIL_ADDRESS "(?<![^\\s<(\\[\"'])[\\w.+-]++@(?:[\\w-]++\\.)+[a-zA-Z]{2,}(?=[>)\\]\"'.,;]*+(?:\\s|$))"

char *subject_of_message(const char *message)
{
    const char *start = skip_blanks(message ? message : "");
    g_autofree char *line = g_utf8_make_valid(start, (gssize)strcspn(start, "\r\n"));
    for (char *c = line; *c; c++)
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    if (!*g_strstrip(line) || strlen(line) > LIMIT_TEXT_BYTES)
        return NULL;
    if (!strchr(line, '@'))
        return g_steal_pointer(&line);
    g_autoptr(GRegex) address = g_regex_new(EMAIL_ADDRESS, 0, 0, NULL);
    return g_regex_replace_literal(address, line, -1, 0, SECRET_MASK, 0, NULL);
}

static bool is_label(const char *text)
{
    return text && !is_blank(text) && strlen(text) <= LIMIT_LABEL_BYTES;
}

static bool decode_tags(cJSON *object, Git *git, GError **error)
{
    if (!cJSON_IsObject(json_get(object, "tags"))) {
        g_auto(GStrv) names = NULL;
        if (!field_names(object, "tags", LIMIT_TAGS, LIMIT_LABEL_BYTES, &names, error))
            return false;
        for (GStrv name = names; name && *name; name++)
            json_set_string(&git->tags, *name, git->commit);
        return true;
    }
    git->tags = field_take(object, "tags");
    if (cJSON_GetArraySize(git->tags) > LIMIT_GIT_TAGS)
        return fail(error, ERROR_INVALID, "tags: the limit is %d", LIMIT_GIT_TAGS);
    for (const cJSON *tag = git->tags->child; tag; tag = tag->next)
        if (!is_label(tag->string) || !is_label(cJSON_GetStringValue(tag)))
            return fail(error, ERROR_INVALID, "tags: must give each name a commit, both of 1 to %d bytes",
                        LIMIT_LABEL_BYTES);
    return true;
}

bool commit_names_decode(cJSON *object, Git *git, GError **error)
{
    g_autofree char *message = NULL;
    if (!field_text(object, "subject", LIMIT_TEXT_BYTES, &message, error))
        return false;
    git->subject = subject_of_message(message);
    return decode_tags(object, git, error);
}
