/* What the routes about changes share. changes.c holds their table. */
#pragma once
#include "api/request.h"
#include "store/findings/changes.h"

/* Writes a change that was loaded with its series. */
void change_encode(Request *request, const Change *change, const char *branch);

bool api_get_overview(Request *request, GError **error);
bool api_get_attention(Request *request, GError **error);
bool api_list_benchmark_settings(Request *request, GError **error);
bool api_put_benchmark_setting(Request *request, GError **error);
