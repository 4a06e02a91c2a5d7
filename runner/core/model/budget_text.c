/* Reads budgets as flags and suites spell them. */
#include "core/model/budget_text.h"
#include "core/base/limits.h"
#include "core/base/unit.h"
#include <math.h>

static double matched_number(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text ? g_ascii_strtod(text, NULL) : NAN;
}

void budgets_by_metric_clear(BudgetsByMetric *budgets)
{
    g_free(budgets->time.items);
    g_free(budgets->size.items);
    g_free(budgets->failures.items);
    *budgets = (BudgetsByMetric){0};
}

static bool add_budget(const GMatchInfo *match, double unnamed_percentile, BudgetsByMetric *out)
{
    double failed = matched_number(match, "failed");
    if (failed <= 100)
        budgets_add(&out->failures, budget_of_failures(failed));
    if (!isnan(failed))
        return failed <= 100;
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
        pattern = g_regex_new("\\G *(?:(?<failed>" NUMBER ") *% *failed|([pP](?<percentile>" NUMBER
                              ") *(:|<=?|=) *)?(?<amount>" NUMBER ") *(?<unit>[^ ,;0-9]+)(,? +miss +(?<miss>" NUMBER
                              ") *%)?) *([,;] *|$)",
                              G_REGEX_RAW, 0, NULL);
    int end = 0;
    do {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match_full(pattern, text, -1, end, 0, &match, NULL) || !add_budget(match, percentile, out))
            return fail(error, ERROR_INVALID,
                        "%s: '%s' is not a budget; write it as 33ms, p95:33ms, 30fps, '30fps miss 5%%', 100MiB "
                        "or '1%% failed', with commas between several",
                        what, text + end);
        if (out->time.count + out->size.count + out->failures.count > LIMIT_OWN_BUDGETS)
            return fail(error, ERROR_INVALID, "%s: there are more than the limit of %d", what, LIMIT_OWN_BUDGETS);
        g_match_info_fetch_pos(match, 0, NULL, &end);
    } while (text[end]);
    return true;
}
