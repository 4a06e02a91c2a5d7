/* Who is asking, and whether they may. */
#pragma once
#include "api/request.h"

/* Sets request->caller from the request's credential, and holds it to the route's access and request->project, which is
 * NULL when the named project does not exist. Runs in a read transaction. */
bool access_check(Request *request, GError **error);

/* The most that the caller may do in a project. */
Access access_to(const Request *request, const Project *project);
