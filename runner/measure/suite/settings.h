/* The settings that flags give to every case, and that become parameters of its series: threads, rate and concurrency.
 */
#pragma once
#include "measure/suite/suite.h"

/* Reads a list such as "1,2,4" into *out, which stays as it is if `text` is NULL. With `most_whole`, these are whole
 * numbers up to that; with 0 they are rates. */
bool settings_parse(const char *what, const char *text, int most_whole, GArray **out, GError **error);

/* Replaces each case with one for every combination of the plan's values. */
bool settings_apply(const Plan *plan, Suite *suite, GError **error);
