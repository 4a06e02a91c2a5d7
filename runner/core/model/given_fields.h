/* The members of a result that hold given percentiles or a histogram. */
#pragma once
#include "core/json/reader.h"
#include "core/stats/given.h"

/* Reads `percentiles` or `histogram`, with its `count`, if the object has either; and `includes_failed`. */
bool given_decode(cJSON *object, Given *given, GError **error);

/* Fails unless the figures, in their stored unit, are finite and from `lowest` up. */
bool given_check_range(const Given *given, double lowest, GError **error);

/* Writes all of those members but `histogram`, which the store packs. */
void given_encode_details(JsonWriter *out, const Given *given);
void histogram_encode(JsonWriter *out, const Given *given);

/* Sorts by percentile, and by value among equal ones. */
void percentiles_sort(GivenPercentile *percentiles, size_t n);
