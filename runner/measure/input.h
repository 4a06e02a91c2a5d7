/* What a command reads on its standard input. */
#pragma once
#include "core/base/error.h"

/* Sets *path to a file that every call can read from its start, for the caller to free, or to NULL for none. `given` is
 * --input, which may be "-". Without it, a file that our own input was redirected from is taken. */
bool input_choose(const char *given, char **path, GError **error);

/* Says so, once, if our own input holds something that no call was given. Call it after measuring, when a pipe's writer
 * has had its time. */
void input_note_unused(void);
