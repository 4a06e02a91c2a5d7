/* Retention's JSON form. */
#pragma once
#include "core/json/writer.h"
#include "store/admin/retention.h"

void retention_encode(JsonWriter *out, const char *key, Retention rules);
