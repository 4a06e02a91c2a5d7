/* Multiplies a suite's cases by the lists that flags give. */
#include "measure/suite/settings.h"

static bool parse_one(const char *what, const char *text, int most_whole, double *out, GError **error)
{
    if (!most_whole)
        return rate_parse(what, text, out, error);
    int count = 0;
    bool parsed = parse_count(what, text, 1, most_whole, &count, error);
    *out = count;
    return parsed;
}

bool settings_parse(const char *what, const char *text, int most_whole, GArray **out, GError **error)
{
    if (!text)
        return true;
    g_auto(GStrv) items = g_strsplit(*text ? text : " ", ",", -1);
    *out = g_array_new(FALSE, FALSE, sizeof(double));
    for (char **item = items; *item; item++) {
        double value;
        if (!parse_one(what, g_strstrip(*item), most_whole, &value, error))
            return false;
        for (guint i = 0; i < (*out)->len; i++)
            if (g_array_index(*out, double, i) == value)
                return fail(error, ERROR_INVALID, "%s: has the value %s twice", what, *item);
        g_array_append_val(*out, value);
    }
    return true;
}

static size_t length_of(const GArray *values)
{
    return values ? values->len : 1;
}

/* Takes the lowest digit off *combination, and gives that value, or the case's own if there is no list. */
static double pick(const GArray *values, size_t *combination, double own)
{
    size_t index = *combination % length_of(values);
    *combination /= length_of(values);
    return values ? g_array_index(values, double, index) : own;
}

static bool check_no_clash(const Case *one, const char *name, double value, bool is_set, GError **error)
{
    return !is_set || !json_get(one->params, name) || json_get_number(one->params, name) == value ||
           fail(error, ERROR_INVALID, "%s: its parameter '%s' has the name that the setting needs; rename it", one->id,
                name);
}

bool settings_apply(const Plan *plan, Suite *suite, GError **error)
{
    g_autoptr(GPtrArray) declared = suite->cases;
    suite->cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
    for (guint i = 0; i < declared->len; i++) {
        const Case *original = declared->pdata[i];
        const GArray *threads = suite_threads_are_a_parameter(suite, original) ? NULL : plan->threads;
        size_t count = length_of(threads) * length_of(plan->rates) * length_of(plan->concurrencies);
        if (suite->cases->len + count > MOST_CASES)
            return fail(error, ERROR_TOO_LARGE, "the lists of values would make more than %d cases", MOST_CASES);
        for (size_t combination = 0; combination < count; combination++) {
            Case *one = case_copy(original, original->params);
            g_ptr_array_add(suite->cases, one);
            size_t rest = combination;
            one->rate = pick(plan->rates, &rest, one->rate);
            one->concurrency = (int)pick(plan->concurrencies, &rest, one->concurrency);
            one->threads = (int)pick(threads, &rest, one->threads);
            if (!check_no_clash(one, "rate", one->rate, one->rate > 0, error) ||
                !check_no_clash(one, "concurrency", one->concurrency, one->concurrency > 1, error))
                return false;
        }
    }
    return true;
}
