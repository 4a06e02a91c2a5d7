/* Reads the declaration of a case, and expands its grid of parameters. */
#include "measure/suite/case.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/json/fields.h"

#define MOST_PARAMS_BYTES (LIMIT_PARAMS_BYTES - 64) /* threads, rate and concurrency may yet be added */
#define LEAST_RATE 0.001
#define MOST_RATE 1e6

static const char *const step_keys[STEP_COUNT] = {"prepare", "setup", "validate", "cleanup"};

Case *case_new(const char *id)
{
    Case *one = g_new(Case, 1);
    *one = (Case){.id = g_strdup(id), .frames = 1, .warmup = -1};
    return one;
}

void case_free(Case *one)
{
    g_free(one->id);
    g_free(one->version);
    g_free(one->group);
    cJSON_Delete(one->params);
    cJSON_Delete(one->metadata);
    g_strfreev(one->tags);
    g_strfreev(one->command);
    g_free(one->input);
    g_free(one->exit_statuses);
    budgets_by_metric_clear(&one->budgets);
    for (int step = 0; step < STEP_COUNT; step++)
        g_free(one->steps[step]);
    g_free(one);
}

cJSON *value_from_text(const char *text)
{
    double number;
    char written[NUMBER_TEXT_SIZE + 1] = {0};
    if (json_scan_number(text, &number) && number_text(written, number) && g_str_equal(written, text))
        return cJSON_CreateNumber(number);
    return cJSON_CreateString(text);
}

static cJSON *pair_value(const char *text, PairsKind kind)
{
    if (kind != PAIRS_GRID)
        return kind == PAIRS_TEXT ? cJSON_CreateString(text) : value_from_text(text);
    g_auto(GStrv) values = g_strsplit(text, ",", -1);
    cJSON *list = cJSON_CreateArray();
    for (char **value = values; *value; value++)
        if (*text_strip(*value))
            cJSON_AddItemToArray(list, value_from_text(*value));
    return list;
}

bool field_pairs(cJSON *object, const char *key, PairsKind kind, cJSON **out, GError **error)
{
    if (!json_get_string(object, key))
        return field_object(object, key, LIMIT_METADATA_BYTES / 2, out, error);
    g_autoptr(cJSON) text = field_take(object, key);
    g_auto(GStrv) pairs = g_strsplit(text->valuestring, ";", -1);
    for (char **pair = pairs; *pair; pair++) {
        char *equals = strchr(text_strip(*pair), '=');
        if (!**pair)
            continue;
        if (!equals || equals == *pair || (kind == PAIRS_GRID && strchr(equals + 1, '=')))
            return fail(error, ERROR_INVALID, "%s: '%s' is not NAME = VALUE; put ';' between several", key, *pair);
        *equals = '\0';
        if (json_get(*out, text_strip(*pair)))
            return fail(error, ERROR_INVALID, "%s: '%s' is given twice", key, *pair);
        json_set(out, *pair, pair_value(text_strip(equals + 1), kind));
    }
    return true;
}

bool field_list(cJSON *object, const char *key, GStrv *out, GError **error)
{
    if (json_get_string(object, key)) {
        g_auto(GStrv) items = g_strsplit_set(json_get_string(object, key), ",;", -1);
        cJSON *list = cJSON_CreateArray();
        for (char **item = items; *item; item++)
            if (*text_strip(*item))
                cJSON_AddItemToArray(list, cJSON_CreateString(*item));
        json_set(&object, key, list);
    }
    return field_names(object, key, MOST_CASES, LIMIT_PARAMS_BYTES, out, error);
}

static char *take_as_text(cJSON *object, const char *key)
{
    g_autoptr(cJSON) value = field_take(object, key);
    return value ? json_display(value) : NULL;
}

bool field_count(cJSON *object, const char *key, int low, int high, int *out, GError **error)
{
    g_autofree char *text = take_as_text(object, key);
    return parse_count(key, text, low, high, out, error);
}

bool rate_parse(const char *what, const char *text, double *out, GError **error)
{
    if (!text)
        return true;
    char *end;
    *out = g_ascii_strtod(text, &end);
    return (*out >= LEAST_RATE && *out <= MOST_RATE && (!*end || g_str_equal(end, "/s"))) ||
           fail(error, ERROR_INVALID, "%s: must be a number of calls a second from %g to %.0f, not '%s'", what,
                LEAST_RATE, MOST_RATE, text);
}

bool exit_statuses_parse(const char *what, const char *text, char **out, GError **error)
{
    if (!text)
        return true;
    g_auto(GStrv) items = g_strsplit(*text ? text : " ", ",", -1);
    for (char **item = items; *item; item++)
        if (!parse_count(what, g_strstrip(*item), 0, 255, &(int){0}, error))
            return false;
    *out = g_strjoinv(",", items);
    return true;
}

static bool check_tags(char **tags, GError **error)
{
    if (tags && g_strv_length(tags) > LIMIT_TAGS)
        return fail(error, ERROR_INVALID, "tags: there are more than %d", LIMIT_TAGS);
    for (; tags && *tags; tags++)
        if (strpbrk(*tags, " \t()") || strlen(*tags) > LIMIT_LABEL_BYTES)
            return fail(error, ERROR_INVALID, "tags: '%s' is not one short word; put commas between tags", *tags);
    return true;
}

/* A word such as "|" would silently reach the program as an argument. */
static bool check_needs_no_shell(const char *line, GError **error)
{
    char quote = 0;
    for (const char *at = line; *at; at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = quote ? '\0' : *at;
        else if (!quote && *at == '#' && at > line && g_ascii_isspace(at[-1]))
            break;
        else if (!quote && strchr("|&;<>$`*", *at))
            return fail(error, ERROR_INVALID,
                        "no shell reads the command, so '%c' would be plain text; "
                        "quote it, or write sh -c '...'",
                        *at);
    }
    return true;
}

bool command_split(const char *line, GStrv *words, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!g_shell_parse_argv(line, NULL, words, &cause))
        return fail(error, ERROR_INVALID, "cannot read the command '%s': %s", line, cause->message);
    return check_needs_no_shell(line, error);
}

static bool read_command(cJSON *declaration, Case *one, GError **error)
{
    g_autofree char *line = take_as_text(declaration, "command");
    for (int step = 0; step < STEP_COUNT; step++)
        one->steps[step] = take_as_text(declaration, step_keys[step]);
    one->input = take_as_text(declaration, "input");
    g_autofree char *statuses = take_as_text(declaration, "exit_status");
    return exit_statuses_parse("exit_status", statuses, &one->exit_statuses, error) &&
           (!line || command_split(line, &one->command, error));
}

static bool read_declaration(cJSON *declaration, Case *one, GError **error)
{
    g_autofree char *timeout = take_as_text(declaration, "timeout");
    g_autofree char *budget = take_as_text(declaration, "budget");
    g_autofree char *rate = take_as_text(declaration, "rate");
    return field_label(declaration, "version", LIMIT_LABEL_BYTES, &one->version, error) &&
           field_name(declaration, "group", LIMIT_NAME_BYTES, &one->group, error) &&
           field_pairs(declaration, "params", PAIRS_GRID, &one->params, error) &&
           field_pairs(declaration, "metadata", PAIRS_VALUES, &one->metadata, error) &&
           field_list(declaration, "tags", &one->tags, error) && check_tags(one->tags, error) &&
           field_count(declaration, "frames", 1, LIMIT_COUNT, &one->frames, error) &&
           field_count(declaration, "rounds", 1, LIMIT_SAMPLES, &one->rounds, error) &&
           field_count(declaration, "warmup", 0, LIMIT_COUNT, &one->warmup, error) &&
           field_count(declaration, "threads", 1, MOST_THREADS, &one->threads, error) &&
           field_count(declaration, "concurrency", 1, MOST_CONCURRENCY, &one->concurrency, error) &&
           rate_parse("rate", rate, &one->rate, error) && parse_duration("timeout", timeout, &one->timeout, error) &&
           parse_budgets("budget", budget, 0, &one->budgets, error) && read_command(declaration, one, error) &&
           fields_all_read(declaration, error);
}

Case *case_copy(const Case *original, const cJSON *params)
{
    Case *one = g_memdup2(original, sizeof *one);
    one->id = g_strdup(one->id);
    one->version = g_strdup(one->version);
    one->group = g_strdup(one->group);
    one->params = json_copy(params);
    one->metadata = json_copy(one->metadata);
    one->tags = g_strdupv(one->tags);
    one->budgets = (BudgetsByMetric){budgets_copy(one->budgets.time), budgets_copy(one->budgets.size),
                                     budgets_copy(one->budgets.failures)};
    one->input = g_strdup(one->input);
    one->exit_statuses = g_strdup(one->exit_statuses);
    one->command = g_strdupv(one->command);
    for (int step = 0; step < STEP_COUNT; step++)
        one->steps[step] = g_strdup(one->steps[step]);
    return one;
}

static bool check_axis(const cJSON *axis, GError **error)
{
    if (!*axis->string || strchr(axis->string, '='))
        return fail(error, ERROR_INVALID, "params: '%s' cannot be a parameter's name", axis->string);
    if (!cJSON_IsArray(axis) || !axis->child)
        return fail(error, ERROR_INVALID, "params: '%s' has no values", axis->string);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const cJSON *value = axis->child; value; value = value->next) {
        char *text = json_display(value);
        int threads;
        if (!g_hash_table_add(seen, text))
            return fail(error, ERROR_INVALID, "params: '%s' has the value %s twice", axis->string, text);
        if (g_str_equal(axis->string, "threads") && !parse_count("threads", text, 1, MOST_THREADS, &threads, error))
            return false;
    }
    return true;
}

bool params_check_size(const char *what, const cJSON *params, GError **error)
{
    g_autofree char *text = json_print(params);
    return strlen(text) <= MOST_PARAMS_BYTES ||
           fail(error, ERROR_TOO_LARGE, "%s: are longer than the limit of %d bytes", what, MOST_PARAMS_BYTES);
}

/* Adds the cases for every value of `axis` and of the axes after it; `chosen` holds the values of those before. */
static bool expand(GPtrArray *cases, const Case *declared, const cJSON *axis, cJSON **chosen, GError **error)
{
    if (!axis) {
        if (cases->len == MOST_CASES)
            return fail(error, ERROR_TOO_LARGE, "params: the suite would have more than %d cases", MOST_CASES);
        g_ptr_array_add(cases, case_copy(declared, *chosen));
        return params_check_size("params", *chosen, error);
    }
    for (const cJSON *value = axis->child; value; value = value->next) {
        json_set(chosen, axis->string, json_copy(value));
        if (!expand(cases, declared, axis->next, chosen, error))
            return false;
    }
    return true;
}

static bool add_grid(GPtrArray *cases, const Case *declared, GError **error)
{
    const cJSON *axes = declared->params ? declared->params->child : NULL;
    if (cJSON_GetArraySize(declared->params) > LIMIT_TAGS)
        return fail(error, ERROR_TOO_LARGE, "params: there are more than %d", LIMIT_TAGS);
    for (const cJSON *axis = axes; axis; axis = axis->next)
        if (!check_axis(axis, error))
            return false;
    g_autoptr(cJSON) chosen = NULL;
    return expand(cases, declared, axes, &chosen, error);
}

bool cases_add(GPtrArray *cases, cJSON *declaration, GError **error)
{
    g_autoptr(Case) declared = case_new(NULL);
    if (!field_name(declaration, "id", LIMIT_NAME_BYTES, &declared->id, error))
        return false;
    if (!declared->id || strpbrk(declared->id, "\n\r\t\033"))
        return fail(error, ERROR_INVALID, "each case needs an ID, on one line");
    if (read_declaration(declaration, declared, error) && add_grid(cases, declared, error))
        return true;
    g_prefix_error(error, "case '%s': ", declared->id);
    return false;
}
