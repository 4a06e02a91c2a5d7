/* What the routes that choose among series share. */
#pragma once
#include "api/request.h"
#include "store/history/series.h"

/* Reads ?benchmark=, ?search=, ?group=, ?testbed=, ?metric= and ?archived=. */
bool query_series_filter(const Request *request, SeriesFilter *filter, GError **error);
