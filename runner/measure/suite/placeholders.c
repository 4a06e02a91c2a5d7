/* Fills in the {parameters} and {scratch} of an INI case. */
#include "measure/suite/placeholders.h"
#include <string.h>

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+.,:/@%="

static const cJSON *value_named_at(const char *at, const cJSON *values)
{
    const char *end = *at == '{' ? strchr(at, '}') : NULL;
    g_autofree char *name = end ? g_strndup(at + 1, (size_t)(end - at - 1)) : NULL;
    return name ? json_get(values, name) : NULL;
}

/* `quote` is the quotation mark that is open at this place, or "". */
static void append_for_shell(GString *script, const char *value, const char *quote)
{
    if (!value[strspn(value, PLAIN_CHARACTERS)]) {
        g_string_append(script, value);
        return;
    }
    g_autofree char *quoted = g_shell_quote(value);
    g_string_append_printf(script, "%s%s%s", quote, quoted, quote);
}

char *placeholders_fill(const char *text, const cJSON *values, bool for_shell)
{
    GString *filled = g_string_new(NULL);
    char quote[2] = "";
    for (const char *at = text; *at; at++) {
        const cJSON *value = value_named_at(at, values);
        if (value) {
            g_autofree char *shown = json_display(value);
            if (for_shell)
                append_for_shell(filled, shown, quote);
            else
                g_string_append(filled, shown);
            at = strchr(at, '}');
            continue;
        }
        g_string_append_c(filled, *at);
        if (*at == '\\' && *quote != '\'' && at[1] && at[1] != '{')
            g_string_append_c(filled, *++at);
        else if (*quote ? *at == *quote : *at == '\'' || *at == '"')
            *quote = *quote ? '\0' : *at;
    }
    return g_string_free(filled, false);
}
