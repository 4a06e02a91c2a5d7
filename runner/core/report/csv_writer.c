/* CSV cells that spreadsheets and pandas both read as they were meant. */
#include "core/report/csv_writer.h"
#include "core/json/writer.h"
#include <math.h>
#include <string.h>

void csv_text(GString *out, const char *text)
{
    if (text && *text) {
        char first = text[strspn(text, " ")];
        bool formula = first && strchr("=+-@\t\r\n", first);
        bool quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
        g_string_append(out, quoted ? "\"" : "");
        g_string_append(out, formula ? "'" : "");
        for (; *text; text++) {
            if (*text == '"')
                g_string_append_c(out, '"');
            g_string_append_c(out, *text);
        }
        g_string_append(out, quoted ? "\"" : "");
    }
    g_string_append_c(out, ',');
}

void csv_number(GString *out, double value)
{
    char text[NUMBER_TEXT_SIZE];
    if (isfinite(value))
        g_string_append_len(out, text, (gssize)number_text(text, value));
    g_string_append_c(out, ',');
}

void csv_end_row(GString *out)
{
    out->str[out->len - 1] = '\n';
}
