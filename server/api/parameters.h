/* The query parameters that each route takes. schema/openapi.json is the only list of them. */
#pragma once
#include "api/request.h"

/* Refuses a parameter that the route does not take, and one that is given twice unless it is a list. The dashboard's
 * pages and files are not in the document, and take anything. */
bool parameters_check(const Request *request, GError **error);
