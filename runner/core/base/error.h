/* The one error domain. Each code carries the HTTP status that the server answers with. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum {
    ERROR_INVALID = 400,
    ERROR_UNAUTHORIZED = 401,
    ERROR_FORBIDDEN = 403,
    ERROR_NOT_FOUND = 404,
    ERROR_METHOD = 405,
    ERROR_CONFLICT = 409,
    ERROR_TOO_LARGE = 413,
    ERROR_INTERNAL = 500,
    ERROR_UNAVAILABLE = 503, /* worth trying again */
    ERROR_DISK_FULL = 507,
} ErrorCode;

#define TAILMARK_ERROR (g_quark_from_static_string("tailmark"))

/* Sets *error and is false, so that a function can end with `return fail(error, code, format, ...)`. */
#define fail(error, code, ...) (g_set_error((error), TAILMARK_ERROR, (code), __VA_ARGS__), false)
