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
