/* Signing a browser in and out. */
#pragma once
#include "base/app.h"
#include "store/store.h"

#define CODE_MINUTES 10

/* Stores a single-use code that signs in as `token`, and returns the link that holds it after a #. The caller frees it.
 */
char *signin_link(const App *app, Db *db, int64_t token);
