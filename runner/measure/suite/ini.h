/* INI files: a suite of commands, and tailmark.ini. */
#pragma once
#include "core/json/reader.h"

typedef struct {
    const char *section;           /* the name of the file's own */
    const char *heading;           /* what a message says that a heading looks like */
    const char *const *scripts;    /* keys whose values follow the shell's rules for quotes and comments */
    const char *const *repeatable; /* keys that give lists; may be NULL */
    /* For a file of flags: refuses a key, as it is spelt with '-' for '_'. Such a file's values lose a comment that
     * starts with ';' too, and a script its enclosing quotes. */
    bool (*check_flag)(const char *key, GError **error);
} IniKind;

/* A file's text as UTF-8, for the caller to free. ini_decode takes over the NUL-terminated bytes of one. */
char *ini_load(const char *path, GError **error);
char *ini_decode(char *bytes, size_t length, GError **error);

/* Gives the keys of the file's own section, with every value as text. Sets *others to a list of the other sections,
 * each with its name as "id". The caller frees both, and the list after a failure too. */
cJSON *ini_parse(const IniKind *kind, const char *text, cJSON **others, GError **error);

/* A [suite] section, and a section for each case. Gives what a worker answers to "list". */
cJSON *suite_ini_read(const char *path, GError **error);
