/* Turns the SQL that db.h describes into PostgreSQL's. All text takes the collation "C", so that it is ordered by its
 * bytes and lower() changes ASCII alone, as in SQLite. */
#include "store/db/postgres/dialect.h"
#include <stdlib.h>

/* Quoted text and comments, which no rewrite may touch. */
#define OUTSIDE_TEXT "(?:'[^']*'|--.*)(*SKIP)(*FAIL)|"

#define LIST_ROWS                                                                                                      \
    "(SELECT ordinality - 1 AS key, value COLLATE \"C\" AS value "                                                     \
    "FROM json_array_elements_text(CAST(\\1 AS json)) WITH ORDINALITY)"
#define LIST "\\bjson_each\\((\\?\\d+)\\)"
#define NO_ALIAS "(?=\\s*(?:$|[),]|(?:WHERE|CROSS|LEFT|JOIN|ON|GROUP|ORDER|LIMIT|UNION|EXCEPT)\\b))"

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

typedef struct {
    const DbValue *values;
    size_t count;
} Parameters;

static gboolean write_parameter(const GMatchInfo *match, GString *out, void *context)
{
    const Parameters *parameters = context;
    g_autofree char *digits = g_match_info_fetch(match, 1);
    size_t number = strtoul(digits, NULL, 10);
    bool is_text = number >= 1 && number <= parameters->count && parameters->values[number - 1].type == DB_TEXT;
    g_string_append_printf(out, is_text ? "($%zu COLLATE \"C\")" : "$%zu", number);
    return false;
}

char *dialect_statement(const char *sql, const DbValue *values, size_t count)
{
    g_autofree char *aliased = replace(sql, OUTSIDE_TEXT LIST NO_ALIAS, "\\0 json_each");
    g_autofree char *listed = replace(aliased, OUTSIDE_TEXT LIST, LIST_ROWS);
    g_autoptr(GRegex) parameter = g_regex_new(OUTSIDE_TEXT "\\?(\\d+)", 0, 0, NULL);
    return g_regex_replace_eval(parameter, listed, -1, 0, 0, write_parameter, &(Parameters){values, count}, NULL);
}

char *dialect_migration(const char *sql)
{
    return replace(sql, OUTSIDE_TEXT "(?<!AS )\\bTEXT\\b", "TEXT COLLATE \"C\"");
}

bool dialect_adds_one_row(const char *sql)
{
    return g_regex_match_simple("^INSERT INTO \\w+ (\\([^()]*\\) )?VALUES \\([^()]*\\)$", sql, 0, 0);
}
