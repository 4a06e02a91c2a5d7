/* What the title of a column says about it. Titles are in lower case. */
#pragma once
#include "import/reader/reader.h"

typedef enum { FIGURE_CALL, FIGURE_MEAN, FIGURE_MEDIAN, FIGURE_OTHER } Figure;

/* Splits "time_ms", "time (ms)" or "time [ms]", and gives the unit. NULL if the title does not end in one. The caller
 * frees both. */
char *title_split(const char *title, char **stem);

/* What a column of times holds, by the words of its title: "mean_ms" and "p99_ms" are not calls. */
Figure title_figure(const char *stem);

/* The percentile that a stem such as "p99", "ttft_p99.9", "median" or "max" names, or NAN. *subject gets the stem
 * without its statistic, for the caller to free. */
double title_percentile(const char *stem, char **subject);

/* Whether a stem is a usual word for what was measured, such as "latency". */
bool title_names_values(const char *stem);

/* How fit a column is to be the main one: 0 for one that holds no values. */
int title_rank(const char *title);

bool names_time_unit(const char *unit);
