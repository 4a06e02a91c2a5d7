/* Reads and writes "percentiles": {"50": 2.6} and "histogram": [[low, high, count]]. */
#include "core/model/given_fields.h"
#include "core/base/limits.h"
#include "core/json/fields.h"
#include <math.h>

static int by_percentile(const void *one, const void *other)
{
    const GivenPercentile *a = one, *b = other;
    if (a->percentile != b->percentile)
        return a->percentile < b->percentile ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

void percentiles_sort(GivenPercentile *percentiles, size_t n)
{
    qsort(percentiles, n, sizeof *percentiles, by_percentile);
}

static bool check_rising(const Given *given, GError **error)
{
    for (const GivenPercentile *at = given->percentiles + 1; at < given->percentiles + given->length; at++) {
        if (at->percentile == at[-1].percentile)
            return fail(error, ERROR_INVALID, "percentiles: p%g is given twice", at->percentile);
        if (at->value < at[-1].value)
            return fail(error, ERROR_INVALID, "percentiles: p%g is below p%g", at->percentile, at[-1].percentile);
    }
    return true;
}

static bool decode_percentiles(const cJSON *object, Given *given, GError **error)
{
    if (!cJSON_IsObject(object) || !object->child)
        return fail(error, ERROR_INVALID, "percentiles: must be an object such as {\"50\": 2.6, \"99\": 479}");
    if (cJSON_GetArraySize(object) > LIMIT_PERCENTILES)
        return fail(error, ERROR_TOO_LARGE, "percentiles: there are more than the limit of %d", LIMIT_PERCENTILES);
    given->percentiles = g_new(GivenPercentile, cJSON_GetArraySize(object));
    for (const cJSON *member = object->child; member; member = member->next) {
        double percentile;
        const char *end = g_ascii_isdigit(*member->string) ? json_scan_number(member->string, &percentile) : NULL;
        if (!end || *end || percentile > 100)
            return fail(error, ERROR_INVALID, "percentiles: each name must be a number from 0 to 100, such as \"99\"");
        if (!cJSON_IsNumber(member))
            return fail(error, ERROR_INVALID, "percentiles.%g: must be a number", percentile);
        given->percentiles[given->length++] = (GivenPercentile){percentile, member->valuedouble};
    }
    percentiles_sort(given->percentiles, given->length);
    return check_rising(given, error);
}

static bool is_count(double number)
{
    return number >= 0 && number <= LIMIT_CALLS && number == floor(number);
}

/* What is wrong with [low, high, count] as the next bucket, or NULL. */
static const char *fault_of_bucket(const double *numbers, size_t n, double reached, size_t calls)
{
    if (n != 3 || !isfinite(numbers[0]) || !isfinite(numbers[1]))
        return "must be three numbers: [low, high, count]";
    if (numbers[1] < numbers[0])
        return "its high is below its low";
    if (numbers[0] < reached)
        return "starts before the last bucket ends; buckets ascend and do not overlap";
    if (!is_count(numbers[2]) || !is_count(numbers[2] + (double)calls))
        return "counts must be whole numbers that add up to at most " G_STRINGIFY(LIMIT_CALLS);
    return NULL;
}

static bool decode_histogram(const cJSON *list, Given *given, GError **error)
{
    if (!cJSON_IsArray(list) || !list->child)
        return fail(error, ERROR_INVALID, "histogram: must be a list of buckets, each [low, high, count]");
    if (cJSON_GetArraySize(list) > LIMIT_BUCKETS)
        return fail(error, ERROR_TOO_LARGE, "histogram: there are more buckets than the limit of %d", LIMIT_BUCKETS);
    given->buckets = g_new(Bucket, cJSON_GetArraySize(list));
    double reached = -INFINITY;
    size_t index = 0, n;
    for (cJSON *item = list->child; item; item = item->next, index++) {
        g_autofree double *numbers = json_take_numbers(item, &n);
        const char *fault = fault_of_bucket(numbers, n, reached, given->count);
        if (fault)
            return fail(error, ERROR_INVALID, "histogram[%zu]: %s", index, fault);
        reached = numbers[1];
        if (numbers[2] > 0)
            given->buckets[given->length++] = (Bucket){numbers[0], numbers[1], given->count += (size_t)numbers[2]};
    }
    return given->length || fail(error, ERROR_INVALID, "histogram: every bucket is empty");
}

bool given_decode(cJSON *object, Given *given, GError **error)
{
    g_autoptr(cJSON) percentiles = field_take(object, "percentiles");
    g_autoptr(cJSON) histogram = percentiles ? NULL : field_take(object, "histogram");
    if (!field_bool(object, "includes_failed", &given->includes_failed, error))
        return false;
    if (!percentiles && !histogram)
        return true;
    double count = 0;
    if (!(percentiles ? decode_percentiles(percentiles, given, error) : decode_histogram(histogram, given, error)) ||
        !field_number(object, "count", 1, LIMIT_CALLS, &count, error))
        return false;
    if (!is_count(count))
        return fail(error, ERROR_INVALID, "count: must be a whole number");
    if (histogram && count && (size_t)count != given->count)
        return fail(error, ERROR_INVALID, "count: the histogram's buckets add up to %zu", given->count);
    given->count = histogram ? given->count : (size_t)count;
    return true;
}

bool given_check_range(const Given *given, double lowest, GError **error)
{
    const char *key = given->buckets ? "histogram" : "percentiles";
    double least = given->buckets ? given->buckets[0].low : given->percentiles[0].value;
    double most = given->buckets ? given->buckets[given->length - 1].high : given->percentiles[given->length - 1].value;
    if (!isfinite(least) || !isfinite(most))
        return fail(error, ERROR_INVALID, "%s: must hold finite numbers", key);
    return least >= lowest || fail(error, ERROR_INVALID, "%s: a time cannot be negative", key);
}

void given_encode_details(JsonWriter *out, const Given *given)
{
    if (given->percentiles) {
        json_begin_object(out, "percentiles");
        for (size_t i = 0; i < given->length; i++) {
            char name[NUMBER_TEXT_SIZE + 1];
            name[number_text(name, given->percentiles[i].percentile)] = '\0';
            json_number(out, name, given->percentiles[i].value);
        }
        json_end_object(out);
    }
    if (given->percentiles && given->count)
        json_int(out, "count", (int64_t)given->count);
    if (given->includes_failed)
        json_bool(out, "includes_failed", true);
}

void histogram_encode(JsonWriter *out, const Given *given)
{
    if (!given->buckets)
        return;
    json_begin_array(out, "histogram");
    for (size_t i = 0; i < given->length; i++)
        json_numbers(out, NULL,
                     (const double[]){given->buckets[i].low, given->buckets[i].high, (double)bucket_calls(given, i)},
                     3);
    json_end_array(out);
}
