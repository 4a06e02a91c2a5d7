/* Chooses cases by name and by tag expression. */
#include "measure/suite/selection.h"
#include "core/base/limits.h"

/* Evaluates an expression for one case while it parses it. */
typedef struct {
    char **token;
    const Case *one;
    int depth;
    bool malformed;
} Parser;

static bool accept(Parser *parser, const char *word)
{
    bool found = g_strcmp0(*parser->token, word) == 0;
    parser->token += found;
    return found;
}

/* A term is a tag, or NAME=VALUE for a parameter. */
static bool has_term(const Case *one, const char *term)
{
    if (one->tags && g_strv_contains((const char *const *)one->tags, term))
        return true;
    const char *equals = strchr(term, '=');
    if (!equals)
        return false;
    g_autofree char *name = g_strndup(term, (size_t)(equals - term));
    const cJSON *value = json_get(one->params, name);
    g_autofree char *text = value ? json_display(value) : NULL;
    return g_strcmp0(text, equals + 1) == 0;
}

static bool is_operator(const char *token)
{
    return g_strv_contains((const char *const[]){"and", "or", "not", "(", ")", NULL}, token);
}

static bool parse_or(Parser *parser);

static bool parse_operand(Parser *parser)
{
    bool negated = false, value = false;
    while (accept(parser, "not"))
        negated = !negated;
    if (parser->depth < LIMIT_NESTING && accept(parser, "(")) {
        parser->depth++;
        value = parse_or(parser);
        parser->depth--;
        parser->malformed |= !accept(parser, ")");
    } else if (*parser->token && !is_operator(*parser->token)) {
        value = has_term(parser->one, *parser->token++);
    } else {
        parser->malformed = true;
    }
    return value != negated;
}

static bool parse_and(Parser *parser)
{
    bool value = parse_operand(parser);
    while (accept(parser, "and"))
        value &= parse_operand(parser);
    return value;
}

static bool parse_or(Parser *parser)
{
    bool value = parse_and(parser);
    while (accept(parser, "or"))
        value |= parse_and(parser);
    return value;
}

static GStrv tokenise(const char *expression)
{
    g_autoptr(GStrvBuilder) tokens = g_strv_builder_new();
    for (const char *at = expression; *(at += strspn(at, " \t"));) {
        g_autofree char *token = g_strndup(at, MAX(strcspn(at, " \t()"), 1));
        g_strv_builder_add(tokens, token);
        at += strlen(token);
    }
    return g_strv_builder_end(tokens);
}

/* Clears keep[i] for each case that the expression leaves out. An empty one leaves out none. */
static bool filter_by_tags(const char *expression, const GPtrArray *cases, bool *keep, GError **error)
{
    g_auto(GStrv) tokens = tokenise(expression ? expression : "");
    for (guint i = 0; *tokens && i < cases->len; i++) {
        Parser parser = {.token = tokens, .one = cases->pdata[i]};
        keep[i] &= parse_or(&parser);
        if (parser.malformed || *parser.token)
            return fail(error, ERROR_INVALID,
                        "'%s' is not a tag expression: join tags with 'and', 'or', 'not' and parentheses", expression);
    }
    return true;
}

static bool is_named(const Suite *suite, const Case *one, const char *pattern)
{
    g_autofree char *label = suite_label(suite, one);
    return g_pattern_match_simple(pattern, one->id) || g_pattern_match_simple(pattern, label);
}

static bool filter_by_names(char *const *patterns, const Suite *suite, bool *keep, GError **error)
{
    const GPtrArray *cases = suite->cases;
    g_autofree bool *named = g_new0(bool, cases->len);
    for (char *const *pattern = patterns; pattern && *pattern; pattern++) {
        bool any = false;
        for (guint i = 0; i < cases->len; i++)
            if (is_named(suite, cases->pdata[i], *pattern))
                named[i] = any = true;
        if (!any)
            return fail(error, ERROR_NOT_FOUND, "no case matches '%s' (see --list)", *pattern);
    }
    for (guint i = 0; patterns && i < cases->len; i++)
        keep[i] &= named[i];
    return true;
}

static bool filter_by_set(const char *name, const Suite *suite, bool *keep, GError **error)
{
    const char *expression = name ? json_get_string(suite->sets, name) : "";
    if (expression)
        return filter_by_tags(expression, suite->cases, keep, error);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const cJSON *set = suite->sets ? suite->sets->child : NULL; set; set = set->next)
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", set->string);
    return fail(error, ERROR_NOT_FOUND, "the suite has no set '%s'; it has %s", name, known->len ? known->str : "none");
}

bool selection_apply(const Selection *selection, Suite *suite, GError **error)
{
    GPtrArray *cases = suite->cases;
    g_autofree bool *keep = g_new(bool, cases->len);
    for (guint i = 0; i < cases->len; i++)
        keep[i] =
            !selection->exact || g_strv_contains((const char *const *)selection->exact, ((Case *)cases->pdata[i])->id);
    if (!filter_by_names(selection->patterns, suite, keep, error) ||
        !filter_by_tags(selection->tags, cases, keep, error) || !filter_by_set(selection->set, suite, keep, error))
        return false;
    for (guint i = cases->len; i-- > 0;)
        if (!keep[i])
            g_ptr_array_remove_index(cases, i);
    return cases->len > 0 || fail(error, ERROR_NOT_FOUND, "no case is selected (see --list)");
}
