/* Strict, bounded JSON parsing into cJSON trees, and the tree helpers that keep numbers exact.
 * Use these in place of cJSON_Parse, cJSON_Print and cJSON_Duplicate, which accept bad text or alter numbers. */
#pragma once
#include "core/base/error.h"
#include "core/json/writer.h"
#include <cJSON.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonWriter, json_writer_clear)

typedef enum {
    JSON_STRICT = 0,
    /* Packs each array of nothing but numbers into its own node, which then has no children: twenty times faster and
     * ten times smaller. Read one with json_take_numbers, or give it children again with json_unpack.
     * Without JSON_UNBOUNDED only the samples of run documents are packed, so other numbers count as values. */
    JSON_PACK = 1 << 0,
    JSON_NON_FINITE = 1 << 1, /* accepts bare NaN, Infinity and -Infinity */
    JSON_UNBOUNDED = 1 << 2,  /* for the user's own files: LIMIT_JSON_VALUES and LIMIT_RUN_SAMPLES do not apply */
} JsonFlags;

/* Parses one value, with nothing but space after it. text[length] must be NUL. Strings come out as valid UTF-8 with no
 * NUL inside. An error names the field, line and cause. */
cJSON *json_parse(const char *text, size_t length, JsonFlags flags, GError **error);

/* The same for the first of several values: *offset says where to start, and moves past the value and any space. */
cJSON *json_parse_next(const char *text, size_t length, size_t *offset, JsonFlags flags, GError **error);

/* Takes the numbers out of an array, packed or not, for the caller to free. An element that is no number is NAN.
 * Gives NULL and *n = 0 for an empty array and for anything else. */
double *json_take_numbers(cJSON *array, size_t *n);

/* Turns the packed arrays in and below `node` into ordinary ones. Returns `node`. */
cJSON *json_unpack(cJSON *node);

/* A deep copy with no packed arrays. NULL for NULL. */
cJSON *json_copy(const cJSON *node);

/* Writes a tree, or prints it as text for the caller to free. NULL is written as null. */
void json_tree(JsonWriter *out, const char *key, const cJSON *node);
char *json_print(const cJSON *node);
/* Writes a NULL-terminated list, which may itself be NULL, as an array. */
void json_strings(JsonWriter *out, const char *key, char *const *values);
/* A string as it is, and any other value as JSON. The caller frees it. */
char *json_display(const cJSON *node);

/* An object's member by its exact name; NULL or NAN when it is absent or of another type. `object` may be NULL. */
cJSON *json_get(const cJSON *object, const char *key);
const cJSON *json_first_member(const cJSON *object, const char *key); /* of the object under `key`, or NULL */
const char *json_get_string(const cJSON *object, const char *key);
double json_get_number(const cJSON *object, const char *key);
/* Whether the member is the string `text`. */
bool json_has_string(const cJSON *object, const char *key, const char *text);

/* Sets or replaces a member, creating *object if it is NULL. Takes over `value`; NULL sets nothing. */
void json_set(cJSON **object, const char *key, cJSON *value);
/* The same for text from anywhere: bytes that are not UTF-8 become U+FFFD. */
void json_set_string(cJSON **object, const char *key, const char *value);
void json_set_number(cJSON **object, const char *key, double value);

/* Sorts the members of `node` and of every object below it by name. */
void json_sort(cJSON *node);

/* Reads the JSON number at `text`, which is NUL-terminated somewhere after it. Returns its end, or NULL. */
const char *json_scan_number(const char *text, double *value);
