/* Writes JSON straight into a growing buffer. libc and libm only, since libtailmark uses it too.
 * Commas are placed for the caller. `key` is NULL for an array's element and for the outermost value. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as {0}. When memory runs out, `failed` is set and later calls write nothing. */
typedef struct {
    char *text; /* from malloc; not NUL-terminated until json_finish */
    size_t length, capacity;
    bool needs_comma, failed;

    /* For text too long to hold: called now and then, after an object or within a list of numbers, once there are
     * JSON_DRAIN_BYTES. It may take the text so far, and set `length` to 0. */
    void (*drain)(void *context);
    void *context;
} JsonWriter;

#define JSON_DRAIN_BYTES (256 << 10)

void json_begin_object(JsonWriter *out, const char *key);
void json_end_object(JsonWriter *out);
void json_begin_array(JsonWriter *out, const char *key);
void json_end_array(JsonWriter *out);

/* NULL is written as null. */
void json_string(JsonWriter *out, const char *key, const char *value);
/* Reads back as exactly `value`. NAN and the infinities are written as null. */
void json_number(JsonWriter *out, const char *key, double value);
void json_numbers(JsonWriter *out, const char *key, const double *values, size_t n);
void json_int(JsonWriter *out, const char *key, int64_t value);
void json_bool(JsonWriter *out, const char *key, bool value);
/* Milliseconds since 1970, as RFC 3339 in UTC. 0 is written as null. */
void json_time(JsonWriter *out, const char *key, int64_t ms);
/* A value that is JSON already. NULL is written as null. */
void json_raw(JsonWriter *out, const char *key, const char *json);

/* The key of the next value, whose own `key` is then NULL. It is short and needs no escapes, which is faster. */
#define JSON_PLAIN_KEY_BYTES 64
void json_plain_key(JsonWriter *out, const char *key);

/* Appends bytes as they are, such as the line break between two documents; the next value gets no comma. */
void json_append(JsonWriter *out, const char *bytes, size_t length);

/* Hands over the NUL-terminated text, to be freed, and resets the writer. NULL if memory ran out. */
char *json_finish(JsonWriter *out);
void json_writer_clear(JsonWriter *out);

#define NUMBER_TEXT_SIZE 32
/* Writes a finite number as json_number does, with no NUL and in any locale. Returns its length. */
size_t number_text(char text[NUMBER_TEXT_SIZE], double value);

#define TIME_TEXT_SIZE 32
/* Writes a time as json_time does, without quotes and with a NUL. */
void time_text(char text[TIME_TEXT_SIZE], int64_t ms);
