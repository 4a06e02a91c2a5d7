/* Tells a slip in a run document from a field of the user's own. */
#pragma once
#include "core/json/reader.h"

typedef enum { IN_RUN, IN_GIT, IN_MACHINE, IN_RESULT, IN_BUDGET, IN_CONDITIONS } FieldPlace;

/* `unknown` holds the members of an object that no reader took. Fails, naming the field that was meant, if one is a
 * real field in the wrong place or nearly the name of one. In git every unknown member fails. */
bool refuse_mistaken_fields(const cJSON *unknown, FieldPlace place, GError **error);
