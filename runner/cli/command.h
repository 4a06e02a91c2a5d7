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
    const char *arguments; /* for the usage line: "PATH..." */
    const char *summary;   /* one line */
    const char *details;   /* the end of --help, with at least one example */
    /* Adds its options to `options`, which knows the texts above, and calls command_parse. argv[0] is the command's
     * name. With STATUS_ERROR it sets *error, unless it has reported the failures itself. */
    Status (*main)(GOptionContext *options, GStrv *argv, GError **error);
} Command;

/* Parses the options, and leaves only the other arguments in *argv, without the command's name and the first "--". */
bool command_parse(GOptionContext *options, GStrv *argv, GError **error);
