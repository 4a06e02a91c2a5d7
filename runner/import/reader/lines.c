/* Reads console output and other text a line at a time. */
#include "import/reader/lines.h"
#include "core/base/text.h"
#include <math.h>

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
    if (!*lines->rest) {
        const char *piece = import_next_piece(import);
        lines->rest = piece ? piece : "";
    }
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

bool text_opens_like(const char *text, const char *pattern)
{
    g_autofree char *opening = g_strndup(skip_blanks(text), OPENING_BYTES);
    return g_regex_match_simple(pattern, opening, G_REGEX_RAW, G_REGEX_MATCH_ANCHORED);
}

bool text_mentions_early(const char *text, const char *words)
{
    char opening[OPENING_BYTES + 1];
    *(char *)mempcpy(opening, text, strnlen(text, OPENING_BYTES)) = '\0';
    return strcasestr(opening, words) != NULL;
}

cJSON *line_parse_json(Import *import, const char *line)
{
    g_autoptr(GError) error = NULL;
    cJSON *root = json_parse(line, strlen(line), JSON_NON_FINITE | JSON_UNBOUNDED, &error);
    if (!root) {
        const char *place = g_strrstr(error->message, " (line "); /* the import knows the true one */
        import_fail(import, "%.*s", place ? (int)(place - error->message) : INT_MAX, error->message);
    }
    return root;
}

double next_time(const char **text)
{
    static const struct {
        const char *name;
        Unit unit;
    } more[] = {{"m", {"ns", 60e9}}, {"h", {"ns", 3600e9}}, {"hr", {"ns", 3600e9}}};
    char *end, name[16];
    double value = g_ascii_strtod(*text, &end);
    if (end == *text)
        return NAN;
    end += strspn(end, " ");
    size_t length = 0;
    while (length < sizeof name - 1 && (g_ascii_isalpha(end[length]) || end[length] & 0x80))
        length++;
    *(char *)mempcpy(name, end, length) = '\0';
    *text = end + length;
    const Unit *unit = unit_find(name);
    for (size_t i = 0; i < G_N_ELEMENTS(more); i++)
        unit = g_str_equal(name, more[i].name) ? &more[i].unit : unit;
    if (!unit_is_time(unit))
        return NAN;
    return unit_convert(unit, value);
}

char *line_tidy(char *line)
{
    char *to = line;
    for (const char *from = line; *from; from++) {
        bool is_no_break_space = from[0] == '\xc2' && from[1] == '\xa0';
        *to++ = is_no_break_space ? ' ' : *from;
        from += is_no_break_space;
    }
    *to = '\0';
    return g_strstrip(line);
}

char *name_tidy(const char *name)
{
    char *composed = g_utf8_validate(name, -1, NULL) ? g_utf8_normalize(name, -1, G_NORMALIZE_NFC) : NULL;
    return composed ? line_tidy(composed) : NULL;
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
