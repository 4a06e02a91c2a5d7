/* Reads run documents and other tools' result files, recognised by their content. Prints nothing. */
#pragma once
#include "import/reader/options.h"

/* Reads a file, gzipped or not, a folder, or "-" for standard input. Appends at least one Run to `runs`, each within
 * the limits of one request, or on failure none. Appends to `notes` a line (for g_free) on each thing left out.
 * An error names the file and the cause, and the line where there is one. */
bool import_path(const char *path, const ImportOptions *options, GPtrArray *runs, GPtrArray *notes, GError **error);

/* The same for a file's bytes in memory. It opens no file: `name` serves for messages and as the default name. */
bool import_bytes(const char *name, const void *bytes, size_t length, const ImportOptions *options, GPtrArray *runs,
                  GPtrArray *notes, GError **error);

/* Options that pass over the files now in the folder `path`, unless they are written again. Take them before a harness
 * runs, so that an earlier measurement is not read as its own. They borrow from `options`, and equal them if `path` is
 * no folder. */
ImportOptions import_only_newer(const char *path, const ImportOptions *options);
