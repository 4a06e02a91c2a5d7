/* Reads the values of a sampling plan, as flags and suites spell them. */
#include "measure/sampling/plan.h"
#include "core/base/limits.h"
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

bool parse_cpus(const char *what, const char *text, cpu_set_t *cpus, GError **error)
{
    if (!text)
        return true;
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    CPU_ZERO(cpus);
    sched_getaffinity(0, sizeof allowed, &allowed);
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    for (char **range = ranges; *range; range++) {
        char *dash = strchr(*range, '-');
        if (dash)
            *dash = '\0';
        int first = 0, last = 0;
        if (!parse_count(what, g_strstrip(*range), 0, CPU_SETSIZE - 1, &first, error) ||
            !parse_count(what, dash ? dash + 1 : *range, first, CPU_SETSIZE - 1, &last, error))
            return false;
        for (int cpu = first; cpu <= last; cpu++) {
            if (!CPU_ISSET(cpu, &allowed))
                return fail(error, ERROR_INVALID, "%s: CPU %d is not one that this process may use", what, cpu);
            CPU_SET(cpu, cpus);
        }
    }
    return CPU_COUNT(cpus) > 0 || fail(error, ERROR_INVALID, "%s: names no CPU", what);
}

static double matched_number(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text ? g_ascii_strtod(text, NULL) : NAN;
}

void budgets_by_metric_clear(BudgetsByMetric *budgets)
{
    g_free(budgets->time.items);
    g_free(budgets->size.items);
    *budgets = (BudgetsByMetric){0};
}

static bool add_budget(const GMatchInfo *match, double unnamed_percentile, BudgetsByMetric *out)
{
    g_autofree char *name = g_match_info_fetch_named(match, "unit");
    const Unit *unit = unit_find(name);
    bool is_size = unit && !is_time(unit->stored);
    double amount = matched_number(match, "amount"), missing = matched_number(match, "miss");
    Budget budget = {matched_number(match, "percentile"), .limit = unit ? unit_convert(unit, amount) : 0,
                     .fps = g_ascii_strcasecmp(name, "fps") == 0 ? amount : 0};
    if (!isnan(budget.percentile) && !isnan(missing))
        return false;
    if (isnan(budget.percentile))
        budget.percentile = !isnan(missing)          ? 100 - missing
                            : unnamed_percentile > 0 ? unnamed_percentile
                            : is_size                ? 50
                                                     : 99;
    if (!isnormal(budget.limit + budget.fps) || budget.percentile <= 0 || budget.percentile >= 100)
        return false;
    budgets_add(is_size ? &out->size : &out->time, budget);
    return true;
}

bool parse_budgets(const char *what, const char *text, double percentile, BudgetsByMetric *out, GError **error)
{
#define NUMBER "[0-9]*\\.?[0-9]+"
    static GRegex *pattern;
    if (!text)
        return true;
    if (!pattern)
        pattern = g_regex_new("\\G *([pP](?<percentile>" NUMBER ") *(:|<=?|=) *)?(?<amount>" NUMBER
                              ") *(?<unit>[^ ,;0-9]+)(,? +miss +(?<miss>" NUMBER ") *%)? *([,;] *|$)",
                              G_REGEX_RAW, 0, NULL);
    int end = 0;
    do {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match_full(pattern, text, -1, end, 0, &match, NULL) || !add_budget(match, percentile, out))
            return fail(error, ERROR_INVALID,
                        "%s: '%s' is not a budget; write it as 33ms, p95:33ms, 30fps, '30fps miss 5%%' or 100MiB, "
                        "with commas between several",
                        what, text + end);
        if (out->time.count + out->size.count > LIMIT_OWN_BUDGETS)
            return fail(error, ERROR_INVALID, "%s: there are more than the limit of %d", what, LIMIT_OWN_BUDGETS);
        g_match_info_fetch_pos(match, 0, NULL, &end);
    } while (text[end]);
    return true;
}
