/* Reads and writes the causes of slow calls. */
#include "core/model/slow_calls.h"
#include "core/base/limits.h"
#include "core/json/fields.h"
#include <math.h>

#define LONGEST_PREEMPTION_NS (INT32_MAX * 1e3)

static const char *const preempted_names[STATISTIC_COUNT] = {"p50_preempted", "p95_preempted", "p99_preempted"};

static bool decode_column(cJSON *object, size_t field, Causes *causes, GError **error)
{
    const char *name = slow_call_names[field];
    g_autoptr(cJSON) list = field_take(object, name);
    if (!list)
        return true;
    size_t count = 0;
    g_autofree double *numbers = json_take_numbers(list, &count);
    if (field == 0)
        causes->calls = g_new0(SlowCall, causes->count = count);
    if (!cJSON_IsArray(list) || count != causes->count)
        return fail(error, ERROR_INVALID, "%s: must be a list with one number for each call in index", name);
    for (size_t i = 0; i < count; i++) {
        if (!(numbers[i] >= 0 && numbers[i] <= INT32_MAX && numbers[i] == floor(numbers[i])))
            return fail(error, ERROR_INVALID, "%s[%zu]: must be a whole number from 0 to %d", name, i, INT32_MAX);
        SLOW_CALL_FIELD(&causes->calls[i], field) = (uint32_t)numbers[i];
    }
    return true;
}

static bool decode_calls(cJSON *object, size_t n, Causes *causes, GError **error)
{
    int typical = 0;
    if (!field_int(object, "typical_blocked_us", 0, INT32_MAX, &typical, error))
        return false;
    *causes = (Causes){.typical_blocked = (uint32_t)typical, .recorded = true};
    for (size_t field = 0; field < SLOW_CALL_FIELDS; field++)
        if (!decode_column(object, field, causes, error))
            return false;
    for (size_t i = 0; i < causes->count; i++)
        if (causes->calls[i].index >= n || (i > 0 && causes->calls[i].index <= causes->calls[i - 1].index))
            return fail(error, ERROR_INVALID, "index[%zu]: must be above the one before, and below the %zu samples", i,
                        n);
    return fields_all_read(object, error);
}

bool slow_calls_decode(cJSON *object, size_t n, Causes *causes, GError **error)
{
    g_autoptr(cJSON) member = field_take(object, "slow_calls");
    if (member && !cJSON_IsObject(member))
        return fail(error, ERROR_INVALID, "slow_calls: must be an object");
    if (!member || decode_calls(member, n, causes, error))
        return true;
    g_prefix_error(error, "slow_calls.");
    return false;
}

void summary_causes_encode(JsonWriter *out, const Summary *summary)
{
    TailCauses causes = summary->causes;
    if (causes.known) {
        json_begin_object(out, "tail_causes");
        json_number(out, "cpu", tail_running(causes) / 100.0);
        json_number(out, "blocked", causes.blocked / 100.0);
        json_number(out, "preempted", causes.preempted / 100.0);
        json_end_object(out);
    } else {
        json_raw(out, "tail_causes", NULL);
    }
    json_number(out, "tail_gc", causes.known ? causes.gc / 100.0 : NAN);
    json_number(out, "tail_faults", causes.known ? (double)causes.faults : NAN);
    for (Statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        double preempted = summary->disturbance[statistic];
        json_number(out, preempted_names[statistic], causes.known || preempted ? preempted : NAN);
    }
}

bool summary_causes_decode(cJSON *object, Summary *summary, GError **error)
{
    g_autoptr(cJSON) shares = field_take(object, "tail_causes");
    double blocked = 0, preempted = 0, gc = 0;
    int faults = 0;
    if (!field_number(shares, "blocked", 0, 1, &blocked, error) ||
        !field_number(shares, "preempted", 0, 1, &preempted, error) ||
        !field_number(object, "tail_gc", 0, 1, &gc, error) ||
        !field_int(object, "tail_faults", 0, LIMIT_COUNT, &faults, error))
        return false;
    TailCauses causes = {true, (uint8_t)lround(100 * blocked), (uint8_t)lround(100 * preempted),
                         (uint8_t)lround(100 * gc), (uint32_t)faults};
    if (shares && (!cJSON_IsObject(shares) || tail_running(causes) < causes.gc))
        return fail(error, ERROR_INVALID, "tail_causes: must be an object of shares that add up to 1");
    summary->causes = shares ? causes : (TailCauses){0};
    for (Statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        if (!field_number(object, preempted_names[statistic], 0, LONGEST_PREEMPTION_NS,
                          &summary->disturbance[statistic], error))
            return false;
    return true;
}
