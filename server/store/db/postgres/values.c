/* Values in PostgreSQL's binary forms. */
#include "store/db/postgres/values.h"
#include <math.h>

enum { BOOL = 16, BYTEA = 17, INT8 = 20, INT2 = 21, INT4 = 23, TEXT = 25, FLOAT8 = 701, NUMERIC = 1700 };

#define NUMERIC_BASE 10000
#define NUMERIC_NEGATIVE 0x4000

Oid value_oid(const DbValue *value)
{
    static const Oid oids[] = {[DB_INT] = INT8, [DB_REAL] = FLOAT8, [DB_TEXT] = TEXT, [DB_BYTES] = BYTEA};
    return oids[value->type];
}

const char *value_encode(const DbValue *value, uint64_t *room, int *length)
{
    *length = -1;
    if (value->is_null)
        return NULL;
    if (value->type == DB_TEXT || value->type == DB_BYTES) {
        *length = (int)(value->type == DB_TEXT ? strlen(value->data) : value->length);
        return value->data;
    }
    *room = GUINT64_TO_BE((uint64_t)value->integer); /* through the union, the bits of a double too */
    *length = sizeof *room;
    return (const char *)room;
}

static void append_word(GByteArray *out, uint32_t word)
{
    g_byte_array_append(out, (const uint8_t *)&(uint32_t){GUINT32_TO_BE(word)}, sizeof word);
}

static void append_value(GByteArray *out, const DbValue *value)
{
    uint64_t room;
    int length;
    const char *data = value_encode(value, &room, &length);
    append_word(out, (uint32_t)length);
    if (data)
        g_byte_array_append(out, (const uint8_t *)data, (guint)length);
}

const char *value_array_type(const DbValue *value)
{
    static const char *const names[] = {
        [DB_INT] = "int8[]", [DB_REAL] = "float8[]", [DB_TEXT] = "text[]", [DB_BYTES] = "bytea[]"};
    return names[value->type];
}

GByteArray *values_as_array(const DbValue *first, size_t columns, size_t rows)
{
    /* Dimensions, whether it may hold NULL, the elements' type, their count, and the first index. */
    const uint32_t header[] = {1, 1, value_oid(first), (uint32_t)rows, 1};
    GByteArray *out = g_byte_array_sized_new((guint)(sizeof header + 12 * rows));
    for (size_t i = 0; i < G_N_ELEMENTS(header); i++)
        append_word(out, header[i]);
    for (size_t i = 0; i < rows; i++)
        append_value(out, &first[i * columns]);
    return out;
}

GByteArray *values_for_copy(const DbValue *values, size_t columns, size_t rows)
{
    static const uint8_t header[19] = "PGCOPY\n\377\r\n", trailer[] = {0xff, 0xff};
    GByteArray *out = g_byte_array_append(g_byte_array_new(), header, sizeof header);
    const uint16_t width = GUINT16_TO_BE((uint16_t)columns);
    for (size_t i = 0; i < rows * columns; i++) {
        if (i % columns == 0)
            g_byte_array_append(out, (const uint8_t *)&width, sizeof width);
        append_value(out, &values[i]);
    }
    return g_byte_array_append(out, trailer, sizeof trailer);
}

static int64_t read_signed(const char *data, int length)
{
    uint64_t bits = (signed char)data[0] < 0 ? UINT64_MAX : 0;
    for (int i = 0; i < length; i++)
        bits = bits << 8 | (uint8_t)data[i];
    return (int64_t)bits;
}

/* What sum() and avg() of integers give: 16-bit words for the count of digits, the first one's power, the sign, the
 * scale, and then each digit. */
static long double read_numeric(const char *data)
{
    int64_t digits = read_signed(data, 2), power = read_signed(data + 2, 2);
    long double value = 0;
    for (int64_t i = 0; i < digits; i++)
        value = value * NUMERIC_BASE + read_signed(data + 8 + 2 * i, 2);
    value *= powl(NUMERIC_BASE, power + 1 - digits);
    return read_signed(data + 4, 2) == NUMERIC_NEGATIVE ? -value : value;
}

static bool is_integer(Oid type)
{
    return type == INT8 || type == INT4 || type == INT2 || type == BOOL;
}

static long double read_fraction(Oid type, const char *data)
{
    if (type == FLOAT8)
        return (DbValue){.integer = read_signed(data, sizeof(double))}.real;
    return type == NUMERIC ? read_numeric(data) : g_ascii_strtod(data, NULL);
}

int64_t cell_integer(const PGresult *result, int row, int column)
{
    const char *data = PQgetvalue(result, row, column);
    Oid type = PQftype(result, column);
    return is_integer(type) ? read_signed(data, PQgetlength(result, row, column)) : (int64_t)read_fraction(type, data);
}

double cell_real(const PGresult *result, int row, int column)
{
    Oid type = PQftype(result, column);
    return is_integer(type) ? (double)cell_integer(result, row, column)
                            : (double)read_fraction(type, PQgetvalue(result, row, column));
}
