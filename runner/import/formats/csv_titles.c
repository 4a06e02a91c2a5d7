/* Reads the titles of a general CSV. A word counts only where it stands whole. */
#include "import/formats/csv_titles.h"
#include <math.h>

/* In the order in which they are preferred as the main column. */
static const char *const value_titles[] = {"value",   "values",    "time",    "times",  "latency", "duration",
                                           "elapsed", "real_time", "samples", "sample", NULL};
static const char *const things_counted[] = {"ops",   "op",    "req",    "reqs",   "requests", "rows",
                                             "items", "calls", "frames", "tokens", "tok",      "bytes",
                                             "kb",    "mb",    "gb",     "mib",    NULL};

#define NUMBER "[0-9]+(?:[._][0-9]+)?"
#define PERCENTILE "(?<![a-z0-9])(?:p(" NUMBER ")|(" NUMBER ")(?:th(?:[ _]percentile)?|%))(?![a-z0-9])"

typedef enum { MEAN, MEDIAN, SPREAD, EXTREME, RANKED, MOMENT, SETTING, PATTERN_COUNT } Pattern;

static bool matches(Pattern pattern, const char *text, GMatchInfo **match)
{
    static const char *const patterns[] = {
        [MEAN] = "(?<![a-z])(mean|avg|average)(?![a-z])",
        [MEDIAN] = "(?<![a-z])(median|p50)(?![a-z0-9.])",
        [SPREAD] = "(?<![a-z])(std|stdev|stddev|sd|deviation|error|iqr)(?![a-z])",
        [EXTREME] = "(?<![a-z])(min|max)(?:imum)?(?![a-z])",
        [RANKED] = PERCENTILE,
        [MOMENT] = "^((start|end|begin|finish)(ed)?[_ ]?(time)?|ts|date|unix.*)$|time_?stamp|epoch$|[_ ]at$",
        [SETTING] = "(?<![a-z])(time_?out|limit|budget|deadline|threshold)(?![a-z])",
    };
    static GRegex *compiled[PATTERN_COUNT];
    if (!compiled[pattern])
        compiled[pattern] = g_regex_new(patterns[pattern], G_REGEX_RAW, 0, NULL);
    if (match)
        g_clear_pointer(match, g_match_info_free);
    return g_regex_match(compiled[pattern], text, 0, match);
}

bool names_time_unit(const char *unit)
{
    return unit && unit_is_time(unit_find(unit));
}

bool title_names_values(const char *stem)
{
    return g_strv_contains(value_titles, stem);
}

char *title_split(const char *title, char **stem)
{
    g_autofree char *text = g_strdup(title);
    size_t end = strlen(text);
    while (end && strchr(")] ", text[end - 1]))
        text[--end] = '\0';
    size_t start = end;
    while (start && !strchr("_ ([/-.", text[start - 1]))
        start--;
    const char *unit = text + start;
    bool is_bracketed = start && strchr("([", text[start - 1]);
    /* "time_min" is a minimum, and "rows/s" and "rows_per_second" are rates. */
    bool is_rate = start > 1 &&
                   ((text[start - 1] == '/' && text[start - 2] != ' ') || strstr(text, "per_") || strstr(text, "per "));
    bool is_size = g_str_equal(unit, "kb") || g_str_equal(unit, "mb") || g_str_equal(unit, "gb");
    if ((!unit_find(unit) && !is_size) || (is_rate && !is_bracketed) || (g_str_equal(unit, "min") && !is_bracketed))
        return NULL;
    /* "thread(s)" is a plural, and "req_s" a rate. */
    g_autofree char *before = g_strndup(text, start ? start - 1 : 0);
    bool is_plural = g_str_equal(unit, "s") && start > 1 && text[start - 1] == '(' && g_ascii_isalpha(text[start - 2]);
    if ((is_plural && !title_names_values(before) && !g_str_has_suffix(before, "time") && !title_figure(before)) ||
        (!is_bracketed && names_time_unit(unit) && g_strv_contains(things_counted, before) && unit[0] == 's'))
        return NULL;
    char *found = is_size ? g_ascii_strup(unit, -1) : g_strdup(unit);
    while (start && strchr("_ ([/-.", text[start - 1]))
        start--;
    *stem = g_strndup(text, start);
    return found;
}

Figure title_figure(const char *stem)
{
    if (matches(MEAN, stem, NULL))
        return FIGURE_MEAN;
    if (matches(MEDIAN, stem, NULL))
        return FIGURE_MEDIAN;
    return matches(SPREAD, stem, NULL) || matches(EXTREME, stem, NULL) || matches(RANKED, stem, NULL) ? FIGURE_OTHER
                                                                                                      : FIGURE_CALL;
}

/* "99.9", "99_9" and "999" are one percentile. */
static double number_of_percentile(const GMatchInfo *match)
{
    g_autofree char *digits = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
    double number = g_ascii_strtod(g_strdelimit(digits, "_", '.'), NULL);
    return number <= 100                            ? number
           : *digits == '9' && !strchr(digits, '.') ? number / pow(10, (double)strlen(digits) - 2)
                                                    : NAN;
}

double title_percentile(const char *stem, char **subject)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0, end = 0;
    double percentile = NAN;
    if (matches(MEAN, stem, &match))
        percentile = NAN;
    else if (matches(RANKED, stem, &match))
        percentile = number_of_percentile(match);
    else if (matches(MEDIAN, stem, &match))
        percentile = 50;
    else if (matches(EXTREME, stem, &match))
        percentile = g_match_info_fetch_pos(match, 0, &start, &end) && stem[start + 1] == 'i' ? 0 : 100;
    if (g_match_info_matches(match))
        g_match_info_fetch_pos(match, 0, &start, &end);
    end += (int)strspn(stem + end, "_ -.()");
    while (!stem[end] && start > 0 && strchr("_ -.(", stem[start - 1]))
        start--;
    *subject = g_strdup_printf("%.*s%s", start, stem, stem + end);
    return percentile;
}

int title_rank(const char *title)
{
    g_autofree char *stem = NULL;
    g_autofree char *unit = title_split(title, &stem);
    if (unit && matches(MOMENT, stem, NULL))
        return 0;
    bool may_be_timing = names_time_unit(unit) && !matches(SETTING, stem, NULL);
    int rank = !unit ? 0 : !may_be_timing ? 1 : title_figure(stem) == FIGURE_OTHER ? 2 : 200;
    for (int i = 0; value_titles[i]; i++)
        if (g_str_equal(unit ? stem : title, value_titles[i]))
            return rank + 100 - i;
    bool is_bare_percentile = !unit && *title == 'p' && title[1] && !title[1 + strspn(title + 1, "0123456789.")];
    return is_bare_percentile ? 2 : rank;
}
