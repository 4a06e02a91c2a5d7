/* The table's columns for parameters, metadata, budgets, subjects and further percentiles. */
#include "api/history/table_columns.h"
#include "analysis/budget_check.h"
#include "api/history/series.h"
#include "api/subjects.h"
#include "core/report/csv_writer.h"
#include "store/history/commit_names.h"
#include <math.h>

#define MOST_ASKED 50         /* columns, and filters */
#define MOST_PARAMS 200       /* with a column in CSV, where every row pays for each */
#define MOST_REMEMBERED 20000 /* runs */
#define PARAMS "params."

typedef enum { OF_PERCENTILE, OF_BUDGET, OF_SUBJECT, OF_HEADER } Source;

typedef struct {
    const char *name;
    Source source;
    double percentile;
} Asked;

struct TableColumns {
    Request *request;
    GStrv filters, names; /* as the query gives them */
    Asked asked[MOST_ASKED];
    size_t count;
    GPtrArray *param_names; /* for CSV */
    GPtrArray *rules;       /* of budgets */
    GHashTable *runs;       /* from a run's id to an object with what it says of the columns */
    const Series *series;
    cJSON *params; /* of that series */
};

void table_columns_free(TableColumns *columns)
{
    g_strfreev(columns->filters);
    g_strfreev(columns->names);
    g_ptr_array_unref(columns->param_names);
    g_clear_pointer(&columns->rules, g_ptr_array_unref);
    g_hash_table_unref(columns->runs);
    cJSON_Delete(columns->params);
    g_free(columns);
}

static bool add_asked(TableColumns *columns, const char *name, GError **error)
{
    Asked asked = {name, OF_HEADER};
    if (g_regex_match_simple("^p(100|[1-9]?[0-9](\\.[0-9]{1,6})?)\\z", name, 0, 0))
        asked = (Asked){name, OF_PERCENTILE, g_ascii_strtod(name + 1, NULL)};
    else if (g_str_equal(name, "budget") || g_str_equal(name, "subject"))
        asked.source = *name == 'b' ? OF_BUDGET : OF_SUBJECT;
    else if (!g_regex_match_simple("^(metadata|machine|environment)\\..", name, 0, 0))
        return fail(error, ERROR_INVALID,
                    "column: '%.100s' must be budget, subject, a percentile such as p99.9, or metadata.NAME, "
                    "machine.NAME or environment.NAME",
                    name);
    bool is_there = g_strv_contains(statistic_names, name);
    for (size_t i = 0; i < columns->count; i++)
        is_there |= g_str_equal(columns->asked[i].name, name);
    if (is_there)
        return true;
    if (asked.source == OF_BUDGET)
        columns->rules = budgets_list(columns->request->db, columns->request->project_id);
    columns->asked[columns->count++] = asked;
    return true;
}

TableColumns *table_columns_read(Request *request, GError **error)
{
    g_autoptr(TableColumns) columns = g_new(TableColumns, 1);
    *columns = (TableColumns){
        request, exchange_query_all(request->exchange, "param"), exchange_query_all(request->exchange, "column"),
        .param_names = g_ptr_array_new_with_free_func(g_free),
        .runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)cJSON_Delete)};
    bool ok = MAX(g_strv_length(columns->filters), g_strv_length(columns->names)) <= MOST_ASKED ||
              fail(error, ERROR_INVALID, "param, column: give at most %d of each", MOST_ASKED);
    for (GStrv filter = columns->filters; ok && *filter; filter++)
        ok = (strchr(*filter, '=') && **filter != '=') ||
             fail(error, ERROR_INVALID, "param: must be NAME=VALUE, not '%.100s'", *filter);
    for (GStrv name = columns->names; ok && *name; name++)
        ok = add_asked(columns, *name, error);
    return ok ? g_steal_pointer(&columns) : NULL;
}

/* Several values for one name are alternatives. */
bool table_columns_choose(TableColumns *columns, const Series *series)
{
    cJSON_Delete(columns->params);
    columns->series = series;
    columns->params = json_parse(series->params, strlen(series->params), JSON_UNBOUNDED, NULL);
    for (GStrv filter = columns->filters; *filter; filter++) {
        g_autofree char *name = g_strndup(*filter, strcspn(*filter, "="));
        const cJSON *value = json_get(columns->params, name);
        g_autofree char *text = value ? json_display(value) : NULL;
        g_autofree char *own = g_strconcat(name, "=", text, NULL);
        if (!value || !g_strv_contains((const char *const *)columns->filters, own))
            return false;
    }
    return true;
}

void table_columns_add_params(TableColumns *columns)
{
    GPtrArray *names = columns->param_names;
    for (const cJSON *param = columns->params ? columns->params->child : NULL; param; param = param->next)
        if (names->len < MOST_PARAMS && !g_ptr_array_find_with_equal_func(names, param->string, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(param->string));
}

/* A name with dots is a key as it stands, or else a path. */
static const cJSON *member_at(const cJSON *object, const char *path)
{
    const cJSON *whole = json_get(object, path);
    const char *dot = strchr(path, '.');
    if (whole || !dot || !object)
        return whole;
    g_autofree char *first = g_strndup(path, dot - path);
    return member_at(json_get(object, first), dot + 1);
}

static const cJSON *facts_of_run(TableColumns *columns, const Point *point)
{
    Request *request = columns->request;
    cJSON *facts = g_hash_table_lookup(columns->runs, &point->run);
    if (facts)
        return facts;
    if (g_hash_table_size(columns->runs) == MOST_REMEMBERED)
        g_hash_table_remove_all(columns->runs);
    g_autoptr(RunRow) row = run_row_load(request->db, request->project_id, point->run);
    g_autoptr(cJSON) header = row ? json_parse(row->header, strlen(row->header), JSON_UNBOUNDED, NULL) : NULL;
    facts = cJSON_CreateObject();
    for (const Asked *asked = columns->asked; asked < columns->asked + columns->count; asked++) {
        g_autofree char *subject = asked->source == OF_SUBJECT ? subject_shown(request, point->commit) : NULL;
        json_set_string(&facts, asked->name, subject);
        if (asked->source == OF_HEADER)
            json_set(&facts, asked->name, json_copy(member_at(header, asked->name)));
    }
    g_hash_table_insert(columns->runs, g_memdup2(&point->run, sizeof point->run), facts);
    return facts;
}

/* The store hands it over as text. */
static cJSON *metadata_of_result(const Request *request, const Point *point)
{
    g_autoptr(Result) result = result_load(request->db, request->project_id, point->place.result, NULL, NULL);
    g_autofree char *text = result && result->metadata ? json_print(result->metadata) : NULL;
    return text ? json_parse(text, strlen(text), JSON_UNBOUNDED, NULL) : cJSON_CreateObject();
}

/* Where cells go: to a JSON object, to a line of CSV, or by their names to its header. */
typedef struct {
    JsonWriter *json;
    GString *csv;
    bool is_header;
} Sink;

static void put(Sink sink, const char *name, const char *ending, const cJSON *value)
{
    g_autofree char *key = g_strconcat(name, ending, NULL);
    if (sink.json) {
        json_tree(sink.json, key, value);
    } else if (value && cJSON_IsNumber(value) && !value->valuestring) { /* a very long one keeps its text */
        csv_number(sink.csv, value->valuedouble);
    } else {
        g_autofree char *text = value && !cJSON_IsNull(value) ? json_display(value) : NULL;
        csv_text(sink.csv, sink.is_header ? key : text);
    }
}

static void put_number(Sink sink, const char *name, const char *ending, double number)
{
    put(sink, name, ending, isfinite(number) ? &(cJSON){.type = cJSON_Number, .valuedouble = number} : NULL);
}

static void put_budget(const TableColumns *columns, Sink sink, const Point *point)
{
    Request *request = columns->request;
    BudgetCheck check =
        point ? budget_check_point(request->db, request->project_id, columns->rules, columns->series, point)
              : (BudgetCheck){0};
    bool applies = check.budget.percentile > 0;
    g_autoptr(cJSON) verdict = applies ? cJSON_CreateString(budget_verdict_name(check.outcome.verdict)) : NULL;
    put(sink, "budget", "", verdict);
    put_number(sink, "budget", "_percentile", applies ? check.budget.percentile : NAN);
    put_number(sink, "budget", "_limit", applies ? check.outcome.deadline : NAN);
}

/* With no point, every cell is empty. A result's own metadata comes before its run's. */
static void put_asked(TableColumns *columns, Sink sink, const Point *point)
{
    Request *request = columns->request;
    g_autoptr(cJSON) metadata = NULL;
    for (const Asked *asked = columns->asked; asked < columns->asked + columns->count; asked++) {
        if (asked->source == OF_BUDGET) {
            put_budget(columns, sink, point);
        } else if (asked->source == OF_PERCENTILE) {
            Estimate estimate = point ? point_percentile(request, point, asked->percentile) : (Estimate){NAN, NAN, NAN};
            put_number(sink, asked->name, "", estimate.value);
            put_number(sink, asked->name, "_low", estimate.low);
            put_number(sink, asked->name, "_high", estimate.high);
        } else {
            bool is_metadata = g_str_has_prefix(asked->name, "metadata.");
            if (point && is_metadata && !metadata)
                metadata = metadata_of_result(request, point);
            const cJSON *own = is_metadata ? member_at(metadata, strchr(asked->name, '.') + 1) : NULL;
            put(sink, asked->name, "", own || !point ? own : json_get(facts_of_run(columns, point), asked->name));
        }
    }
}

static void lengthen_line(TableColumns *columns, GString *out, const Point *point)
{
    Sink sink = {.csv = out, .is_header = !point};
    out->str[out->len - 1] = ',';
    for (guint i = 0; i < columns->param_names->len; i++) {
        const char *name = columns->param_names->pdata[i];
        put(sink, PARAMS, name, point ? json_get(columns->params, name) : NULL);
    }
    put_asked(columns, sink, point);
    csv_end_row(out);
}

void table_columns_csv_header(TableColumns *columns, GString *out)
{
    lengthen_line(columns, out, NULL);
}

void table_columns_csv(TableColumns *columns, GString *out, const Point *point)
{
    lengthen_line(columns, out, point);
}

void table_columns_members(TableColumns *columns, JsonWriter *out, const Point *point)
{
    Sink sink = {.json = out};
    for (const cJSON *param = columns->params ? columns->params->child : NULL; param; param = param->next)
        put(sink, PARAMS, param->string, param);
    put_asked(columns, sink, point);
}
