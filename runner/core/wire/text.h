/* What readers pass over at the start of a text. */
#pragma once
#include <stdbool.h>
#include <string.h>

/* Past spaces, tabs and line ends. */
static inline const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static inline bool is_blank(const char *text)
{
    return !*skip_blanks(text);
}

/* Past the mark with which some editors begin UTF-8, if it is there. */
static inline const char *skip_byte_order_mark(const char *text)
{
    static const char mark[] = "\xEF\xBB\xBF";
    return strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : text;
}
