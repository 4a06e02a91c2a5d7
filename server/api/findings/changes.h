/* What the routes about changes share. */
#pragma once
#include "api/request.h"
#include "store/findings/changes.h"

/* Writes a change that was loaded with its series. */
void change_encode(Request *request, const Change *change, const char *branch);
