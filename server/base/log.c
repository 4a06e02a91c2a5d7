/* The server's log, on standard error. */
#include "base/log.h"
#include "core/json/fields.h"
#include <stdio.h>

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    char now[TIME_TEXT_SIZE];
    time_text(now, time_now());
    fprintf(stderr, "%s %s\n", now, valid);
}
