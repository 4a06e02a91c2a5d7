/* Turns a file's bytes into text. */
#include "core/base/text.h"

char *text_decode(char *bytes, size_t *length)
{
    if (g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff")) {
        g_autofree char *wide = bytes;
        return g_convert(wide, (gssize)*length, "UTF-8", "UTF-16", NULL, length, NULL);
    }
    const char *start = skip_byte_order_mark(bytes);
    *length -= (size_t)(start - bytes);
    return start == bytes ? bytes : memmove(bytes, start, *length + 1);
}

static bool starts_with_space(const char *text)
{
    gunichar first = g_utf8_get_char(text);
    return g_unichar_isspace(first) || g_unichar_type(first) == G_UNICODE_FORMAT;
}

char *text_strip(char *text)
{
    char *start = text, *end = text + strlen(text);
    while (start < end && starts_with_space(start))
        start = g_utf8_next_char(start);
    while (start < end && starts_with_space(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    *end = '\0';
    return memmove(text, start, (size_t)(end - start) + 1);
}
