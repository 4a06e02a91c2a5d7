/* Retention's JSON form. */
#pragma once
#include "core/wire/json_writer.h"
#include "store/retention.h"

void retention_encode(JsonWriter *out, const char *key, Retention rules);
