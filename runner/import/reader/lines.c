/* Reads console output and other text a line at a time. */
#include "import/reader/lines.h"

Lines lines_begin(const char *text)
{
    return (Lines){.rest = text, .line = g_string_new(NULL)};
}

void lines_clear(Lines *lines)
{
    g_string_free(lines->line, true);
}

static const char *skip_escape(const char *at)
{
    if (at[1] != '[' && at[1] != '(')
        return at + 1;
    at += 2 + strspn(at + 2, "0123456789;?");
    return at + (g_ascii_isalpha(*at) != 0);
}

char *lines_next(Lines *lines)
{
    const char *at = lines->rest;
    if (!*at)
        return NULL;
    g_string_truncate(lines->line, 0);
    for (;; at = skip_escape(at)) {
        size_t length = strcspn(at, "\r\n\x1b");
        g_string_append_len(lines->line, at, (gssize)length);
        at += length;
        if (*at != '\x1b')
            break;
    }
    lines->is_unended = !*at;
    lines->rest = at + (at[0] == '\r' && at[1] == '\n' ? 2 : *at != '\0');
    lines->number++;
    return lines->line->str;
}

char *lines_read(Lines *lines, Import *import)
{
    char *line = import->error ? NULL : lines_next(lines);
    import->line = line ? lines->number : 0;
    return line;
}

bool lines_any(const char *text, const char *needle, bool (*test)(char *line))
{
    if (!strstr(text, needle))
        return false;
    g_auto(Lines) lines = lines_begin(text);
    for (char *line; (line = lines_next(&lines));)
        if (test(line))
            return true;
    return false;
}

char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, " \t");
    char *end = word + strcspn(word, " \t");
    *rest = end + (*end != '\0');
    *end = '\0';
    return *word ? word : NULL;
}

bool parse_number(const char *text, double *value)
{
    const char *quick_end = json_scan_number(text, value);
    if (quick_end && !*quick_end)
        return true;
    char *end;
    *value = g_ascii_strtod(text, &end);
    return end != text && !*end && !strpbrk(text, "xX");
}
