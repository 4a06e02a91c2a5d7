/* A whole project as JSON lines. docs/housekeeping.md gives the format. */
#pragma once
#include "api/request.h"

/* Takes any number of whole lines, all or none of them. A line that the project has already changes nothing. */
bool import_lines(Request *request, GError **error);
