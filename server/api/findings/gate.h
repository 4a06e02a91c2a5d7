/* What the routes that judge stored runs share. */
#pragma once
#include "analysis/gate/compare.h"
#include "api/request.h"

/* What a side turned out to be. */
void side_encode(JsonWriter *out, const char *key, const Side *side);
