/* Reads counts, times and percentages as people type them. */
#include "core/base/parse.h"
#include "core/base/unit.h"
#include <math.h>

#define LONGEST_WAIT_SECONDS 86400

bool parse_count(const char *what, const char *text, int low, int high, int *out, GError **error)
{
    gint64 value;
    if (!text)
        return true;
    if (!g_ascii_string_to_signed(text, 10, low, high, &value, NULL))
        return fail(error, ERROR_INVALID, "%s: must be a whole number from %d to %d, not '%s'", what, low, high, text);
    *out = (int)value;
    return true;
}

/* A number above zero, else NAN; *rest is what follows it and any space. */
static double leading_amount(const char *text, const char **rest)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    *rest = end + strspn(end, " ");
    return isfinite(value) && value > 0 ? value : NAN;
}

bool parse_duration(const char *what, const char *text, double *ns, GError **error)
{
    if (!text)
        return true;
    const char *name;
    double value = leading_amount(text, &name);
    bool minutes = g_str_equal(name, "m") || g_str_equal(name, "min"), hours = g_str_equal(name, "h");
    const Unit *unit = unit_find(!*name || minutes || hours ? "s" : name);
    double converted = unit ? unit_convert(unit, value) * (hours ? 3600 : minutes ? 60 : 1) : NAN;
    if (!unit_is_time(unit) || !isfinite(converted))
        return fail(error, ERROR_INVALID, "%s: must be a time above zero, such as 500ms, 30s or 2min, not '%s'", what,
                    text);
    *ns = converted;
    return true;
}

bool parse_wait(const char *what, const char *text, double *seconds, GError **error)
{
    if (!text)
        return true;
    char *end;
    *seconds = g_ascii_strtod(text, &end);
    if (end == text || (*end && !g_str_equal(end, "s")) || !(*seconds >= 0 && *seconds <= LONGEST_WAIT_SECONDS))
        return fail(error, ERROR_INVALID, "%s takes 0 to %d seconds, not '%s'", what, LONGEST_WAIT_SECONDS, text);
    return true;
}

bool parse_percentage(const char *what, const char *text, double *share, GError **error)
{
    if (!text)
        return true;
    const char *rest;
    double value = leading_amount(text, &rest);
    if (!(value < 100) || (*rest && !g_str_equal(rest, "%")))
        return fail(error, ERROR_INVALID, "%s: must be a percentage between 0 and 100, such as 5%%, not '%s'", what,
                    text);
    if (!*rest && value < 1)
        return fail(error, ERROR_INVALID, "%s: '%s' could be a share or a percentage; write %g%% or %g%%", what, text,
                    value * 100, value);
    *share = value / 100;
    return true;
}
