/* The table of formats. */
#pragma once
#include "import/reader/reader.h"

/* NULL if there is none of that name. */
const Format *format_named(const char *name);
/* The format of a log that starts with this text, or NULL. */
const Format *format_of_log(const ImportOptions *options, const char *text);
/* Recognises and reads a file's text. False, with no failure, when it is in no known format. */
bool formats_read(Import *import, const char *text, size_t length);

/* "tailmark, pytest-benchmark, ...". The caller frees it. */
char *import_format_names(void);
