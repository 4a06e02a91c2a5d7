/* A command is one row of the table in main.c and one file. Only main exits or prints an error. */
#pragma once
#include "core/base/error.h"
#include "process/console.h"

typedef enum {
    STATUS_OK = 0,
    STATUS_REGRESSED = 1, /* a regression or a missed budget */
    STATUS_ERROR = 2,
} Status;

typedef struct {
    const char *name;
    const char *arguments;   /* for the usage line: "PATH..." */
    const char *summary;     /* one line */
    const char *details;     /* the end of --help, with at least one example */
    const char *first_flags; /* those of its groups that --help opens with, beside its own: "name repeats" */
    /* Adds its options to `options`, which knows the texts above, and calls command_parse. argv[0] is the command's
     * name. With STATUS_ERROR it sets *error, unless it has reported the failures itself. */
    Status (*main)(GOptionContext *options, GStrv *argv, GError **error);
} Command;

/* Rows of a table of flags, which ends with {0}: name, where the value goes, help, and the value's name in the help.
 * Text must be UTF-8, and a raw value, such as a path or a script, may be any bytes. A list's flag can be repeated. */
// clang-format off
#define TEXT_FLAG(name, ...) {name, 0, 0, G_OPTION_ARG_STRING, __VA_ARGS__}
#define TEXT_LIST_FLAG(name, ...) {name, 0, 0, G_OPTION_ARG_STRING_ARRAY, __VA_ARGS__}
#define RAW_FLAG(name, ...) {name, 0, 0, G_OPTION_ARG_FILENAME, __VA_ARGS__}
#define RAW_LIST_FLAG(name, ...) {name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, __VA_ARGS__}
#define SWITCH_FLAG(name, ...) {name, 0, 0, G_OPTION_ARG_NONE, __VA_ARGS__}
// clang-format on

/* The values that these flags get are borrowed: main frees them once the command has returned. */
void command_add_flags(GOptionContext *options, const GOptionEntry *entries);
/* The same for flags that --help lists further down, under "GROUP options:". */
void command_add_group(GOptionContext *options, const char *group, const GOptionEntry *entries);

/* Leaves flags of its groups out of --help. They are still parsed, so that the command can say why it refuses them. */
void command_hide_flags(const char *const *names);

/* Parses the options, and leaves only the other arguments in *argv, without the command's name and the first "--". */
bool command_parse(GOptionContext *options, GStrv *argv, GError **error);

/* The rest are for after command_parse, and take long names without dashes. */

/* Whether the command line has the flag, which takes a text or none. */
bool command_has_flag(const char *name);

/* The first flag of a group that it has, other than the `exceptions`, or NULL. */
const char *command_flag_in(const char *group, const char *const *exceptions);

/* Gives a flag its value from tailmark.ini, or a list's flag its values, unless it was given or the command has none
 * of that name. */
bool command_fill_flag(const char *name, char *const *values, GError **error);
