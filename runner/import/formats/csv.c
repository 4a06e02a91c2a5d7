/* A CSV of samples or of percentiles. Its header names the values' unit ("time_ms", "Time (ms)") or a column that does.
 */
#include "core/base/text.h"
#include "core/base/unit.h"
#include "import/formats/csv_titles.h"
#include "import/formats/readers.h"
#include "import/reader/sheet.h"

#define PARAM_PREFIX "param_"
#define NOT_UTF8 "the text is not UTF-8: save the file as \"CSV UTF-8\""

typedef struct {
    int index;
    char *metric; /* MAIN_METRIC for the main column */
    char *unit;   /* NULL where the unit column or --unit gives it */
    SampleKind kind;
    double percentile; /* that its title names, or NAN */
    char *subject;     /* its title without the statistic and the unit */
} ValueColumn;

typedef struct {
    int name, unit, status, exit_code, count; /* columns, or -1 */
    GArray *values;                           /* of ValueColumn, the main one first */
    GArray *params;                           /* of int */
    char *default_name;
    GString *scope;
    double sum; /* of the main column so far */
} Layout;

static const char *const unit_titles[] = {"unit", "units", "time_unit", NULL};
static const char *const status_titles[] = {"status", "outcome", "success", "ok", NULL};
static const char *const exit_code_titles[] = {"exit_code", "exit code", "exit_status", "returncode", NULL};
static const char *const count_titles[] = {"count", "n", "calls", "requests", "samples", NULL};

static int find_main_column(char *const *header, const ImportOptions *options)
{
    /* The CSVs of Criterion and Google Benchmark, known by these columns, hold no single calls. */
    if (sheet_column(header, "iteration_count") >= 0 ||
        (sheet_column(header, "iterations") >= 0 && sheet_column(header, "error_occurred") >= 0))
        return -1;
    int name = sheet_name_column(header), best = -1, best_rank = 0, other = -1, others = 0;
    for (int i = 0; header[i]; i++) {
        /* A bare unit is more often a cell of a unit column than a title. */
        bool is_cell = (g_ascii_isdigit(header[i][0]) && title_figure(header[i]) == FIGURE_CALL) ||
                       (unit_find(header[i]) && name < 0 && header[1]);
        int rank = is_cell ? 0 : title_rank(header[i]);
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
    g_free(column->subject);
}

static ValueColumn describe_column(const Sheet *sheet, int index)
{
    const char *title = sheet->header[index];
    ValueColumn column = {.index = index, .percentile = NAN};
    column.unit = title_rank(title) ? title_split(title, &column.metric) : NULL;
    /* Beside "latency (max)", "latency (min)" is not in minutes. */
    g_autofree char *most = g_strcmp0(column.unit, "min") == 0 ? g_strconcat(column.metric, " (max)", NULL) : NULL;
    if (most && sheet_column(sheet->header, most) >= 0) {
        g_clear_pointer(&column.unit, g_free);
        g_clear_pointer(&column.metric, g_free);
    }
    const char *stem = column.metric ? column.metric : title;
    bool may_be_time = !column.unit || names_time_unit(column.unit);
    Figure figure = may_be_time ? title_figure(stem) : FIGURE_CALL;
    column.kind = figure == FIGURE_CALL ? SAMPLE_CALL : figure == FIGURE_MEAN ? SAMPLE_BATCH_MEAN : SAMPLE_SUMMARY;
    if (may_be_time)
        column.percentile = title_percentile(stem, &column.subject);
    if (index == sheet->value_column &&
        (!column.metric || !*column.metric || (names_time_unit(column.unit) && figure != FIGURE_OTHER)))
        g_clear_pointer(&column.metric, g_free);
    else if (index != sheet->value_column && column.metric && (!*column.metric || g_str_equal(column.metric, "time")))
        text_set(&column.metric, title);
    return column;
}

static bool same_subject(const ValueColumn *one, const ValueColumn *other)
{
    return one->subject && other->subject &&
           (g_str_equal(one->subject, other->subject) || (!*one->subject && title_names_values(other->subject)) ||
            (!*other->subject && title_names_values(one->subject)));
}

/* A percentile such as p99, with the others and the extremes of its subject, makes one result. Beside the calls
 * themselves it stays a figure of its own. Returns whether there is such a result. */
static bool join_percentiles(ValueColumn *columns, size_t n, ValueColumn *main_column)
{
    bool found = false, main_is_joined = false;
    for (ValueColumn *column = columns; column < columns + n; column++) {
        bool has_tail = false, is_of_main = same_subject(column, main_column);
        for (const ValueColumn *other = columns; other < columns + n && !isnan(column->percentile); other++)
            has_tail |= other->percentile > 0 && other->percentile < 100 && other->percentile != 50 &&
                        same_subject(column, other) && !other->unit == !column->unit;
        if (!has_tail || (is_of_main && main_column->kind == SAMPLE_CALL))
            continue;
        column->kind = SAMPLE_PERCENTILES;
        text_set(&column->metric, is_of_main ? MAIN_METRIC : column->subject);
        found = true;
        main_is_joined |= is_of_main;
    }
    if (main_is_joined && main_column->kind == SAMPLE_BATCH_MEAN)
        text_set(&main_column->metric, "mean");
    return found;
}

/* With no unit in its title to vouch for it, a column holds the values only if no other could. */
static void refuse_rival(Import *import, const Sheet *sheet, const Layout *layout, const ValueColumn *chosen, int other)
{
    static const char *const counts[] = {"samples", "sample", NULL}, *const times[] = {"latency", "duration", "elapsed",
                                                                                       NULL};
    const char *title = sheet->header[chosen->index], *rival = sheet->header[other];
    bool is_rival;
    if (chosen->unit)
        is_rival = chosen->subject && !title_names_values(chosen->subject) && chosen->kind == SAMPLE_CALL &&
                   g_strv_contains(times, rival);
    else if (g_str_has_prefix(title, "value") && layout->unit >= 0)
        is_rival = false;
    else
        is_rival = g_strv_contains(counts, title) || (title_names_values(rival) && !g_strv_contains(counts, rival));
    if (is_rival)
        import_fail(import, "the values could be in '%s' or in '%s': end the right one's name in its unit (time_ms)",
                    sheet->titles[chosen->index], sheet->titles[other]);
}

static void read_header(Import *import, const Sheet *sheet, Layout *layout)
{
    size_t n = g_strv_length(sheet->header);
    g_autofree ValueColumn *columns = g_new(ValueColumn, n);
    for (size_t i = 0; i < n; i++)
        columns[i] = describe_column(sheet, (int)i);
    const ValueColumn *chosen = &columns[sheet->value_column];
    if (join_percentiles(columns, n, &columns[sheet->value_column]))
        layout->count = sheet_first_column(sheet->header, count_titles);
    g_array_append_vals(layout->values, chosen, 1);
    for (int i = 0; sheet->header[i]; i++) {
        const char *title = sheet->header[i];
        if (*title && sheet_column(sheet->header, title) != i)
            import_fail(import, "two columns are called '%s'", sheet->titles[i]);
        if (i == sheet->value_column)
            continue;
        if (columns[i].unit || (columns[i].kind == SAMPLE_PERCENTILES && !chosen->unit)) {
            g_array_append_val(layout->values, columns[i]);
            continue;
        }
        value_column_clear(&columns[i]);
        if (g_str_has_prefix(title, PARAM_PREFIX)) {
            g_array_append_val(layout->params, i);
        } else if (*title && i != layout->name && i != layout->unit && i != layout->status && i != layout->exit_code &&
                   i != layout->count) {
            refuse_rival(import, sheet, layout, chosen, i);
            if (!import->error)
                import_note(import, "the column '%s' is not read; one called param_%s would be a parameter",
                            sheet->titles[i], title);
        }
    }
    if (!chosen->unit && layout->unit < 0 && !import->options->unit)
        import_fail(import, "the column '%s' has no unit: end its name in one (time_ms), or give --unit",
                    sheet->titles[sheet->value_column]);
}

static Entry *entry_of_row(Import *import, const Sheet *sheet, const Layout *layout, char *const *cells)
{
    const char *name = layout->name >= 0 ? cells[layout->name] : layout->default_name;
    bool is_plain = layout->name < 0 || g_str_is_ascii(name);
    g_autofree char *tidy = is_plain ? NULL : name_tidy(name);
    if (!is_plain && !tidy)
        import_fail(import, NOT_UTF8);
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
    bool has_outcome = layout->status >= 0 || layout->exit_code >= 0;
    if (has_outcome && g_array_index(layout->values, ValueColumn, 0).kind == SAMPLE_CALL &&
        !(failure && g_ascii_strncasecmp(failure, "skip", 4) == 0))
        entry_count_calls(entry, failure != NULL, 1);
    for (guint i = 0; !failure && i < layout->values->len; i++) {
        const ValueColumn *column = &g_array_index(layout->values, ValueColumn, i);
        double value;
        if ((i > 0 && !*cells[column->index]) || !sheet_number(import, sheet, cells[column->index], &value))
            continue;
        if (i == 0 && is_total(sheet, layout, entry, value)) {
            entry->failures = (Failures){0};
            entry_report(entry, false, "it is the sum of the rows above it");
            return;
        }
        layout->sum += i == 0 ? value : 0;
        const char *unit = column->unit ? column->unit : unit_of_row(import, layout, cells);
        if (column->kind == SAMPLE_PERCENTILES)
            entry_add_percentile(entry, column->metric, unit, (GivenPercentile){column->percentile, value},
                                 sheet_count(import, sheet, sheet_cell(cells, layout->count)));
        else
            entry_add(entry, column->metric, unit, value, column->kind);
    }
}

void csv_read_text(Import *import, const char *text)
{
    g_autoptr(Sheet) sheet = sheet_open(text, find_main_column, import->options);
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(ValueColumn));
    g_array_set_clear_func(values, (GDestroyNotify)value_column_clear);
    g_autoptr(GArray) params = g_array_new(false, false, sizeof(int));
    g_autofree char *default_name = import_default_name(import);
    g_autoptr(GString) scope = g_string_new(NULL);
    Layout layout = {sheet_name_column(sheet->header),
                     sheet_first_column(sheet->header, unit_titles),
                     sheet_first_column(sheet->header, status_titles),
                     sheet_first_column(sheet->header, exit_code_titles),
                     -1,
                     values,
                     params,
                     default_name,
                     scope};
    import->line = sheet->header_line;
    read_header(import, sheet, &layout);
    sheet_read(import, sheet, read_row, &layout);
    entries_refuse_zero_times(import);
}
