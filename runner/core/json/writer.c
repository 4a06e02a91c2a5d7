/* Writes JSON straight into a growing buffer. */
#include "core/json/writer.h"
#include "core/json/long_numbers.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EXACT_INTEGERS 9007199254740992.0 /* 2^53 */
#define MOST_SHORT_DECIMALS 6
#define ESCAPED_BYTE_SIZE 6 /* \u001f */

static bool grow(JsonWriter *out, size_t more)
{
    size_t capacity = (out->length + more) * 3 / 2 + 256;
    char *text = out->failed ? NULL : realloc(out->text, capacity);
    if (!text) {
        json_writer_clear(out);
        out->failed = true;
        return false;
    }
    out->text = text;
    out->capacity = capacity;
    return true;
}

/* Where `more` bytes can be written, or NULL. */
static inline char *reserve(JsonWriter *out, size_t more)
{
    return out->length + more < out->capacity || grow(out, more) ? out->text + out->length : NULL;
}

static char *put_quoted(char *to, const char *text)
{
    *to++ = '"';
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= ' ' && *at != '"' && *at != '\\') {
            *to++ = (char)*at;
        } else if (*at >= ' ' || *at == '\n') {
            *to++ = '\\';
            *to++ = (char)(*at == '\n' ? 'n' : *at);
        } else {
            to += snprintf(to, ESCAPED_BYTE_SIZE + 1, "\\u%04x", *at);
        }
    }
    *to++ = '"';
    return to;
}

/* Writes the comma and the key, and returns where a value of up to `size` bytes goes, or NULL. */
static inline char *begin_value(JsonWriter *out, const char *key, size_t size)
{
    char *to = reserve(out, size + (key ? strlen(key) * ESCAPED_BYTE_SIZE : 0) + sizeof ",\"\":");
    if (!to)
        return NULL;
    if (out->needs_comma)
        *to++ = ',';
    if (key) {
        to = put_quoted(to, key);
        *to++ = ':';
    }
    return to;
}

static inline void end_value(JsonWriter *out, const char *end)
{
    out->length = (size_t)(end - out->text);
    out->needs_comma = true;
}

void json_raw(JsonWriter *out, const char *key, const char *json)
{
    if (!json)
        json = "null";
    size_t length = strlen(json);
    char *to = begin_value(out, key, length);
    if (to)
        end_value(out, mempcpy(to, json, length));
}

void json_append(JsonWriter *out, const char *bytes, size_t length)
{
    char *to = reserve(out, length);
    if (to)
        end_value(out, mempcpy(to, bytes, length));
    out->needs_comma = false;
}

void json_plain_key(JsonWriter *out, const char *key)
{
    char *to = begin_value(out, NULL, JSON_PLAIN_KEY_BYTES);
    if (!to)
        return;
    *to++ = '"';
    for (size_t i = 0; i < JSON_PLAIN_KEY_BYTES && key[i]; i++)
        *to++ = key[i];
    end_value(out, mempcpy(to, "\":", 2));
    out->needs_comma = false;
}

static inline void offer_to_drain(JsonWriter *out)
{
    if (out->length >= JSON_DRAIN_BYTES && out->drain)
        out->drain(out->context);
}

void json_begin_object(JsonWriter *out, const char *key)
{
    json_raw(out, key, "{");
    out->needs_comma = false;
}

void json_end_object(JsonWriter *out)
{
    json_append(out, "}", 1);
    out->needs_comma = true;
    offer_to_drain(out);
}

void json_begin_array(JsonWriter *out, const char *key)
{
    json_raw(out, key, "[");
    out->needs_comma = false;
}

void json_end_array(JsonWriter *out)
{
    json_append(out, "]", 1);
    out->needs_comma = true;
}

void json_string(JsonWriter *out, const char *key, const char *value)
{
    if (!value) {
        json_raw(out, key, NULL);
        return;
    }
    char *to = begin_value(out, key, strlen(value) * ESCAPED_BYTE_SIZE + 2);
    if (to)
        end_value(out, put_quoted(to, value));
}

/* Exactly `width` digits, with leading zeros. */
static inline char *put_digits(char *to, uint64_t value, int width)
{
    int left = width;
    for (; left >= 2; left -= 2, value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        to[left - 2] = (char)('0' + pair / 10);
        to[left - 1] = (char)('0' + pair % 10);
    }
    if (left)
        to[0] = (char)('0' + value % 10);
    return to + width;
}

static inline char *put_unsigned(char *to, uint64_t value)
{
    int width = 1;
    for (uint64_t limit = 10; width < 19 && value >= limit; limit *= 10)
        width++;
    return put_digits(to, value, width);
}

/* The slow way, for numbers that are not short decimals. */
static size_t long_number_text(char text[NUMBER_TEXT_SIZE], double value)
{
    char printed[2 * NUMBER_TEXT_SIZE];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(printed, sizeof printed, "%.*g", digits, value);
        if (digits == 17 || strtod(printed, NULL) == value)
            break;
    }
    /* The host program's locale may spell the decimal point otherwise, even in several bytes. */
    size_t length = 0;
    for (const char *at = printed; *at; at++) {
        if ((*at >= '0' && *at <= '9') || *at == '-' || *at == '+' || *at == 'e')
            text[length++] = *at;
        else if (length && text[length - 1] != '.')
            text[length++] = '.';
    }
    return length;
}

/* digits / 10^decimals. */
static inline size_t put_decimal(char *text, bool negative, uint64_t digits, int decimals)
{
    uint64_t scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;
    char *to = text;
    if (negative)
        *to++ = '-';
    if (!decimals)
        return (size_t)(put_unsigned(to, digits) - text);
    to = put_unsigned(to, digits / scale);
    *to++ = '.';
    return (size_t)(put_digits(to, digits % scale, decimals) - text);
}

size_t number_text(char text[NUMBER_TEXT_SIZE], double value)
{
    double size = fabs(value);
    uint64_t scale = 1;
    for (int decimals = 0; decimals <= MOST_SHORT_DECIMALS; decimals++, scale *= 10) {
        double scaled = size * (double)scale;
        if (scaled >= EXACT_INTEGERS / 2)
            break;
        uint64_t digits = (uint64_t)llrint(scaled);
        /* Both operands are exact, so this quotient is what any correct parser makes of the decimal. */
        if (decimals ? (double)digits / (double)scale != size : (double)digits != size)
            continue;
        return put_decimal(text, signbit(value), digits, decimals);
    }
    uint64_t digits = 0;
    int decimals = 0;
    if (long_number_digits(size, &digits, &decimals))
        return put_decimal(text, signbit(value), digits, decimals);
    return long_number_text(text, value);
}

void json_number(JsonWriter *out, const char *key, double value)
{
    char *to = begin_value(out, key, NUMBER_TEXT_SIZE);
    if (to)
        end_value(out, isfinite(value) ? to + number_text(to, value) : stpcpy(to, "null"));
}

void json_numbers(JsonWriter *out, const char *key, const double *values, size_t n)
{
    json_begin_array(out, key);
    for (size_t i = 0; i < n; i++) {
        json_number(out, NULL, values[i]);
        offer_to_drain(out);
    }
    json_end_array(out);
}

void json_int(JsonWriter *out, const char *key, int64_t value)
{
    char *to = begin_value(out, key, NUMBER_TEXT_SIZE);
    if (!to)
        return;
    if (value < 0)
        *to++ = '-';
    end_value(out, put_unsigned(to, value < 0 ? -(uint64_t)value : (uint64_t)value));
}

void json_bool(JsonWriter *out, const char *key, bool value)
{
    json_raw(out, key, value ? "true" : "false");
}

void time_text(char text[TIME_TEXT_SIZE], int64_t ms)
{
    int64_t fraction = (ms % 1000 + 1000) % 1000;
    time_t seconds = (time_t)((ms - fraction) / 1000);
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);
    const int parts[] = {utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec};
    char *to = put_digits(text, (uint64_t)utc.tm_year + 1900, 4);
    for (int i = 0; i < 5; i++) {
        *to++ = "--T::"[i];
        to = put_digits(to, (uint64_t)parts[i], 2);
    }
    if (fraction) {
        *to++ = '.';
        to = put_digits(to, (uint64_t)fraction, 3);
    }
    *to++ = 'Z';
    *to = '\0';
}

void json_time(JsonWriter *out, const char *key, int64_t ms)
{
    char text[TIME_TEXT_SIZE];
    time_text(text, ms);
    json_string(out, key, ms ? text : NULL);
}

char *json_finish(JsonWriter *out)
{
    json_append(out, "", 1);
    char *text = out->text;
    *out = (JsonWriter){0};
    return text;
}

void json_writer_clear(JsonWriter *out)
{
    free(out->text);
    *out = (JsonWriter){0};
}
