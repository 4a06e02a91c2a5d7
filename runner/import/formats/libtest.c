/* The text of `cargo bench`, and Criterion's imitation of it: "test NAME ... bench: 1,402.60 ns/iter (+/- 30.37)". */
#include "import/formats/readers.h"

#define START "test "
#define DOTS " ... "
#define BENCH "bench:"

static bool is_libtest_line(char *line)
{
    return g_str_has_prefix(line, START) && (strstr(line, DOTS) || g_str_has_prefix(line, "test result: "));
}

bool libtest_is_text(const char *text, const ImportOptions *options)
{
    return lines_any(text, START, is_libtest_line);
}

/* Commas here always group thousands. */
static bool parse_grouped(char *text, double *value)
{
    if (!text)
        return false;
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ',')
            *to++ = *from;
    *to = '\0';
    return parse_number(text, value);
}

static void read_figures(Import *import, const char *name, char *figures)
{
    char *number = next_word(&figures), *unit = next_word(&figures), *spread = strstr(figures, "(+/-");
    char *equals = strchr(figures, '='), *rate = equals ? equals + 1 : NULL;
    double value, megabytes = NAN;
    bool is_whole = unit && spread && strchr(spread, ')') && (!rate || strstr(rate, " MB/s"));
    if (!is_whole || !parse_grouped(number, &value) || (rate && !parse_grouped(next_word(&rate), &megabytes))) {
        import_fail(import, "the result of %s is cut short or damaged", name);
        return;
    }
    Entry *entry = entry_new(import, name);
    const char *module_end = g_strrstr(entry->name, "::");
    entry->group = module_end ? g_strndup(entry->name, module_end - entry->name) : NULL;
    entry_add(entry, MAIN_METRIC, unit, value, SAMPLE_SUMMARY);
    if (rate)
        entry_add(entry, "throughput", "MB/s", megabytes, SAMPLE_SUMMARY);
}

/* Reads what follows a name, on its line or, if the benchmark prints, on a later one. False if this is not it. */
static bool read_outcome(Import *import, const char *name, char *text)
{
    char *bench = strstr(text, BENCH);
    if (bench && (bench == text || strstr(bench, "/iter")))
        read_figures(import, name, bench + strlen(BENCH));
    else if (g_str_has_prefix(text, "ignored") || g_str_has_prefix(text, "FAILED"))
        entry_report(entry_new(import, name), text[0] != 'i', text[0] == 'i' ? "ignored" : "failed");
    else
        return g_str_equal(g_strchomp(text), "ok");
    return true;
}

void libtest_read_text(Import *import, const char *text)
{
    g_auto(Lines) lines = lines_begin(text);
    g_autoptr(GString) waiting = g_string_new(NULL); /* a name whose outcome has not come yet */
    gint64 announced = 0;                            /* by "running N tests", less those seen since */
    for (char *line; (line = lines_read(&lines, import));) {
        char *dots = g_str_has_prefix(line, START) ? g_strrstr(line, DOTS) : NULL;
        if (waiting->len && (dots || g_str_has_prefix(line, "error: "))) {
            entry_report(entry_new(import, waiting->str), true, "failed");
            g_string_truncate(waiting, 0);
        }
        if (g_str_has_prefix(line, "running ") && !waiting->len) {
            announced = g_ascii_strtoll(line + strlen("running "), NULL, 10);
        } else if (g_str_has_prefix(line, "test result: ") || g_str_has_prefix(line, "error: ")) {
            announced = 0;
        } else if (dots) {
            *dots = '\0';
            g_string_assign(waiting, g_strstrip(line + strlen(START)));
            line = dots + strlen(DOTS);
            announced -= announced > 0;
        } else if (lines.is_unended && g_str_has_prefix(line, START)) {
            announced = 1;
        }
        if (waiting->len && read_outcome(import, waiting->str, line))
            g_string_truncate(waiting, 0);
    }
    import->line = lines.number;
    if (waiting->len || announced > 0)
        import_fail(import, "the file is cut short before the last benchmark's result");
}
