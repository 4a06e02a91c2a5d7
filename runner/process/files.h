/* Paths, output files, and the removal of temporary folders. */
#pragma once
#include "core/base/error.h"

/* The rest of an absolute `path` below `folder`: "" for the folder itself, and NULL for a path outside it. */
const char *path_below(const char *folder, const char *path);

/* Deletes a file, or a folder and all that is in it, as far as it can. It follows no link and enters no other mount. */
void folder_remove(const char *path);

/* Writes ("w") or appends ("a") to a path that the user named, which may be a device or a pipe. */
bool output_write(const char *path, const char *mode, const char *text, GError **error);
