/* One number a line, each a call. Blank lines and # comments are skipped. */
#include "import/formats/readers.h"
#include "import/reader/sheet.h"

/* The line without its comment and surrounding space. */
static char *content(char *line)
{
    line[strcspn(line, "#")] = '\0';
    return sheet_trim(line);
}

bool numbers_is_text(const char *text, const ImportOptions *options)
{
    g_auto(Lines) lines = lines_begin(text);
    for (char *line; (line = lines_next(&lines));) {
        double value;
        if (*(line = content(line)))
            return options->format || parse_number(line, &value) ||
                   (strpbrk(line, "0123456789") && !line[strspn(line, "0123456789+-.,;eE\" \t")]);
    }
    return true;
}

void numbers_read_text(Import *import, const char *text)
{
    const char *unit = import->options->unit;
    if (!unit) {
        import_fail(import, "these numbers have no unit: give one, such as --unit ms");
        return;
    }
    g_autofree char *name = import_default_name(import);
    Entry *entry = entry_new(import, name);
    g_auto(Lines) lines = lines_begin(text);
    for (char *line; (line = lines_read(&lines, import));) {
        double value;
        if (*(line = content(line)) && sheet_number(import, NULL, line, &value))
            entry_add(entry, MAIN_METRIC, unit, value, SAMPLE_CALL);
    }
    entries_refuse_zero_times(import);
}
