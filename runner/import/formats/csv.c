/* A CSV of samples. Its header names the values' unit ("time_ms", "Time (ms)") or a column that does. */
#include "core/base/text.h"
#include "core/base/unit.h"
#include "import/formats/readers.h"
#include "import/reader/sheet.h"

#define PARAM_PREFIX "param_"
#define NOT_UTF8 "the text is not UTF-8: save the file as \"CSV UTF-8\""

typedef struct {
    int index;
    char *metric; /* MAIN_METRIC for the main column */
    char *unit;   /* NULL where the unit column or --unit gives it */
    SampleKind kind;
} ValueColumn;

typedef struct {
    int name, unit, status, exit_code; /* columns, or -1 */
    GArray *values;                    /* of ValueColumn, the main one first */
    GArray *params;                    /* of int */
    char *default_name;
    GString *scope;
    double sum; /* of the main column so far */
} Layout;

static const char *const unit_titles[] = {"unit", "units", "time_unit", NULL};
static const char *const status_titles[] = {"status", "outcome", "success", "ok", NULL};
static const char *const exit_code_titles[] = {"exit_code", "exit code", "exit_status", "returncode", NULL};
/* In the order in which they are preferred as the main column. */
static const char *const value_titles[] = {"value",   "values",    "time",    "times",  "latency", "duration",
                                           "elapsed", "real_time", "samples", "sample", NULL};

/* Splits "time_ms", "time (ms)" or "time [ms]", and gives the unit. NULL if the title does not end in one. */
static char *split_title(const char *title, char **stem)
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
    char *found = is_size ? g_ascii_strup(unit, -1) : g_strdup(unit);
    while (start && strchr("_ ([/-.", text[start - 1]))
        start--;
    *stem = g_strndup(text, start);
    return found;
}

typedef enum { FIGURE_CALL, FIGURE_MEAN, FIGURE_MEDIAN, FIGURE_OTHER } Figure;

/* What a column of times holds, by the words of its title: "mean_ms" and "p99_ms" are not calls. */
static Figure figure_of(const char *title)
{
    static const char *const patterns[] = {
        [FIGURE_MEAN] = "(?<![a-z])(mean|avg|average)(?![a-z])",
        [FIGURE_MEDIAN] = "(?<![a-z])(median|p50)(?![a-z0-9])",
        [FIGURE_OTHER] = "(?<![a-z])(std|stdev|stddev|sd|deviation|error|iqr|min|max|p[0-9]+)(?![a-z])",
    };
    static GRegex *compiled[G_N_ELEMENTS(patterns)];
    for (Figure figure = FIGURE_MEAN; figure <= FIGURE_OTHER; figure++) {
        if (!compiled[figure])
            compiled[figure] = g_regex_new(patterns[figure], G_REGEX_RAW, 0, NULL);
        if (g_regex_match(compiled[figure], title, 0, NULL))
            return figure;
    }
    return FIGURE_CALL;
}

static bool names_time_unit(const char *unit)
{
    return unit && unit_is_time(unit_find(unit));
}

/* How fit a column is to be the main one: 0 for one that holds no values. */
static int rank_column(const char *title)
{
    static const char *const moments[] = {"timestamp", "start", "end", "date", "epoch", NULL};
    g_autofree char *stem = NULL;
    g_autofree char *unit = split_title(title, &stem);
    if (unit && g_strv_contains(moments, stem))
        return 0;
    int rank = !unit ? 0 : !names_time_unit(unit) ? 1 : figure_of(stem) == FIGURE_OTHER ? 2 : 200;
    for (int i = 0; value_titles[i]; i++)
        if (g_str_equal(unit ? stem : title, value_titles[i]))
            return rank + 100 - i;
    return rank;
}

static int find_main_column(char *const *header, const ImportOptions *options)
{
    /* The CSVs of Criterion, JMH and Google Benchmark, known by these columns, hold no single calls. */
    if (sheet_column(header, "iteration_count") >= 0 || sheet_column(header, "score error (99.9%)") >= 0 ||
        (sheet_column(header, "iterations") >= 0 && sheet_column(header, "error_occurred") >= 0))
        return -1;
    int name = sheet_name_column(header), best = -1, best_rank = 0, other = -1, others = 0;
    for (int i = 0; header[i]; i++) {
        /* A bare unit is more often a cell of a unit column than a title. */
        bool is_cell = g_ascii_isdigit(header[i][0]) || (unit_find(header[i]) && name < 0 && header[1]);
        int rank = is_cell ? 0 : rank_column(header[i]);
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
        if (*header[i] && i != name && !g_strv_contains(unit_titles, header[i])) {
            other = i;
            others++;
        }
    }
    bool has_known_title = sheet_first_column(header, unit_titles) >= 0 || name >= 0;
    return best < 0 && others == 1 && has_known_title ? other : best;
}

bool csv_is_text(const char *text, const ImportOptions *options)
{
    g_autoptr(Sheet) sheet = sheet_open(text, find_main_column, options);
    return sheet != NULL;
}

static void value_column_clear(ValueColumn *column)
{
    g_free(column->metric);
    g_free(column->unit);
}

static void read_header(Import *import, const Sheet *sheet, Layout *layout)
{
    for (int i = 0; sheet->header[i]; i++) {
        const char *title = sheet->header[i];
        ValueColumn column = {.index = i};
        column.unit = rank_column(title) ? split_title(title, &column.metric) : NULL;
        Figure figure = column.unit && !names_time_unit(column.unit) ? FIGURE_CALL
                                                                     : figure_of(column.metric ? column.metric : title);
        column.kind = figure == FIGURE_CALL ? SAMPLE_CALL : figure == FIGURE_MEAN ? SAMPLE_BATCH_MEAN : SAMPLE_SUMMARY;
        if (*title && sheet_column(sheet->header, title) != i)
            import_fail(import, "two columns are called '%s'", sheet->titles[i]);
        if (i == sheet->value_column) {
            if (!column.metric || !*column.metric || (names_time_unit(column.unit) && figure != FIGURE_OTHER))
                g_clear_pointer(&column.metric, g_free);
            g_array_prepend_val(layout->values, column);
        } else if (column.metric) {
            if (!*column.metric || g_str_equal(column.metric, "time"))
                text_set(&column.metric, title);
            g_array_append_val(layout->values, column);
        } else if (g_str_has_prefix(title, PARAM_PREFIX)) {
            g_array_append_val(layout->params, i);
        } else if (*title && i != layout->name && i != layout->unit && i != layout->status && i != layout->exit_code) {
            import_note(import, "the column '%s' is not read; one called param_%s would be a parameter",
                        sheet->titles[i], title);
        }
    }
    if (!g_array_index(layout->values, ValueColumn, 0).unit && layout->unit < 0 && !import->options->unit)
        import_fail(import, "the column '%s' has no unit: end its name in one (time_ms), or give --unit",
                    sheet->titles[sheet->value_column]);
}

/* A typed or pasted name can differ unseen: in how an accent is composed, or by a no-break space. */
static char *tidy_name(Import *import, const char *name)
{
    GString *tidy = g_string_new(NULL);
    g_autofree char *composed = g_utf8_validate(name, -1, NULL) ? g_utf8_normalize(name, -1, G_NORMALIZE_NFC) : NULL;
    if (!composed)
        import_fail(import, NOT_UTF8);
    g_string_replace(g_string_append(tidy, composed ? composed : ""), "\xc2\xa0", " ", 0);
    return g_string_free(tidy, false);
}

static Entry *entry_of_row(Import *import, const Sheet *sheet, const Layout *layout, char *const *cells)
{
    const char *name = layout->name >= 0 ? cells[layout->name] : layout->default_name;
    g_autofree char *tidy = layout->name >= 0 && !g_str_is_ascii(name) ? tidy_name(import, name) : NULL;
    name = tidy ? tidy : name;
    if (!*name)
        import_fail(import, "the name is empty");
    g_string_truncate(layout->scope, 0);
    for (guint i = 0; i < layout->params->len; i++)
        g_string_append_c(g_string_append(layout->scope, cells[g_array_index(layout->params, int, i)]), '\x1f');
    bool is_new;
    Entry *entry = entry_for(import, name, layout->scope->len ? layout->scope->str : NULL, &is_new);

    for (guint i = 0; is_new && i < layout->params->len; i++) {
        int column = g_array_index(layout->params, int, i);
        json_set_string(&entry->params, sheet->header[column] + strlen(PARAM_PREFIX),
                        *cells[column] ? cells[column] : NULL);
    }
    return entry;
}

static const char *unit_of_row(Import *import, const Layout *layout, char *const *cells)
{
    const char *unit = layout->unit >= 0 && *cells[layout->unit] ? cells[layout->unit] : import->options->unit;
    if (!unit)
        import_fail(import, "the unit is empty");
    else if (!g_utf8_validate(unit, -1, NULL))
        import_fail(import, NOT_UTF8);
    return unit;
}

/* A spreadsheet's sum of the rows above it, and not a benchmark that happens to have that name. */
static bool is_total(const Sheet *sheet, const Layout *layout, const Entry *entry, double value)
{
    return sheet->at_last_row && !entry->measures->len && entry->import->entries->len > 1 &&
           (g_ascii_strcasecmp(entry->name, "total") == 0 || g_ascii_strcasecmp(entry->name, "sum") == 0) &&
           fabs(value - layout->sum) <= 1e-3 * layout->sum;
}

/* The cell that says that this row's call failed, or NULL. */
static const char *failure_of_row(const Layout *layout, char *const *cells)
{
    static const char *const beginnings[] = {"fail", "err", "crash", "timeout", "timed out", "skip", "false"};
    for (size_t i = 0; layout->status >= 0 && i < G_N_ELEMENTS(beginnings); i++)
        if (g_ascii_strncasecmp(cells[layout->status], beginnings[i], strlen(beginnings[i])) == 0)
            return cells[layout->status];
    const char *code = layout->exit_code >= 0 ? cells[layout->exit_code] : "";
    return code[strspn(code, "0.,")] ? code : NULL;
}

static void read_row(Import *import, const Sheet *sheet, char *const *cells, void *data)
{
    Layout *layout = data;
    Entry *entry = entry_of_row(import, sheet, layout, cells);
    const char *failure = failure_of_row(layout, cells);
    if (failure)
        entry_report(entry, true, "calls failed, as on line %zu (%.40s)", import->line, failure);
    for (guint i = 0; !failure && i < layout->values->len; i++) {
        const ValueColumn *column = &g_array_index(layout->values, ValueColumn, i);
        double value;
        if ((i > 0 && !*cells[column->index]) || !sheet_number(import, sheet, cells[column->index], &value))
            continue;
        if (i == 0 && is_total(sheet, layout, entry, value)) {
            entry_report(entry, false, "it is the sum of the rows above it");
            return;
        }
        layout->sum += i == 0 ? value : 0;
        entry_add(entry, column->metric, column->unit ? column->unit : unit_of_row(import, layout, cells), value,
                  column->kind);
    }
}

void csv_read_text(Import *import, const char *text)
{
    g_autoptr(Sheet) sheet = sheet_open(text, find_main_column, import->options);
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(ValueColumn));
    g_array_set_clear_func(values, (GDestroyNotify)value_column_clear);
    g_autoptr(GArray) params = g_array_new(false, false, sizeof(int));
    g_autofree char *default_name = numbers_default_name(import);
    g_autoptr(GString) scope = g_string_new(NULL);
    Layout layout = {sheet_name_column(sheet->header),
                     sheet_first_column(sheet->header, unit_titles),
                     sheet_first_column(sheet->header, status_titles),
                     sheet_first_column(sheet->header, exit_code_titles),
                     values,
                     params,
                     default_name,
                     scope};
    import->line = sheet->header_line;
    read_header(import, sheet, &layout);
    sheet_read(import, sheet, read_row, &layout);
    entries_refuse_zero_times(import);
}
