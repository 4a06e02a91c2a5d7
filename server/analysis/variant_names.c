/* Reads the arguments in benchmarks' names, and the sizes in their parameters. */
#include "analysis/variant_names.h"
#include "core/base/unit.h"
#include <math.h>

#define ELLIPSIS "…"

/* Where the first argument starts, or NULL. */
static const char *find_argument(const char *name)
{
    for (const char *at = name; (at = strpbrk(at, "/[")); at++)
        if (at > name && g_ascii_isdigit(at[1]))
            return at + 1;
    return NULL;
}

char *variants_name(const Series *series)
{
    if (series->group)
        return g_strdup(series->group);
    const char *argument = find_argument(series->benchmark);
    return argument ? g_strndup(series->benchmark, argument - 1 - series->benchmark) : g_strdup(series->benchmark);
}

bool has_parameters(const Series *series)
{
    return !g_str_equal(series->params, "{}") || find_argument(series->benchmark);
}

static void elide(GString *name, const char *at, size_t length)
{
    gssize start = at - name->str;
    g_string_insert(g_string_erase(name, start, (gssize)length), start, ELLIPSIS);
}

void take_arguments(GString *name, GPtrArray *texts)
{
    for (const char *at; (at = find_argument(name->str));) {
        size_t length = strcspn(at, "/[]");
        g_ptr_array_add(texts, g_strndup(at, length));
        elide(name, at, length);
    }
}

void blank_out(GString *name, const char *value)
{
    size_t length = strlen(value);
    for (size_t end = name->len; length && end >= length; end--) {
        const char *at = name->str + end - length;
        if (strncmp(at, value, length) == 0 && !g_ascii_isalnum(at[length]) &&
            (at == name->str || !g_ascii_isalnum(at[-1]))) {
            elide(name, at, length);
            return;
        }
    }
}

Magnitude magnitude_of(const char *text)
{
    static const char prefixes[] = "KMGT";
    char *suffix;
    double number = g_ascii_strtod(text, &suffix);
    if (suffix == text || !isfinite(number) || strpbrk(suffix, G_CSET_DIGITS))
        return (Magnitude){NAN, ""};
    suffix += strspn(suffix, " _");
    const Unit *unit = unit_find(suffix);
    if (unit)
        return (Magnitude){number * unit->factor, unit->stored};
    const char *prefix = *suffix ? strchr(prefixes, g_ascii_toupper(*suffix)) : NULL;
    if (prefix && (!suffix[1] || g_str_equal(suffix + 1, "i") || g_ascii_strcasecmp(suffix + 1, "b") == 0))
        return (Magnitude){number * pow(suffix[1] == 'i' ? 1024 : 1000, (double)(prefix - prefixes + 1)), ""};
    return (Magnitude){number, suffix};
}
