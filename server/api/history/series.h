/* What the routes that choose among series share. */
#pragma once
#include "api/request.h"
#include "store/history/points.h"
#include "store/history/series.h"

/* Reads ?benchmark=, ?search=, ?group=, ?testbed=, ?metric= and ?archived=. */
bool query_series_filter(const Request *request, SeriesFilter *filter, GError **error);

/* Whether each word of `search` is in the series' name, parameters, metric, group or tags, in any letter case. */
bool series_matches(const Series *series, const char *search);

/* Any percentile of a point's result; NAN where the result cannot give it. */
Estimate point_percentile(Request *request, const Point *point, double percentile);
