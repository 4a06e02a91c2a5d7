/* Values in PostgreSQL's binary forms. */
#pragma once
#include "store/db/db.h"
#include <libpq-fe.h>

Oid value_oid(const DbValue *value);

/* The bytes of a value, or NULL. Those of a number are put in `room`. */
const char *value_encode(const DbValue *value, uint64_t *room, int *length);

/* The whole input of a COPY in binary format. */
GByteArray *values_for_copy(const DbValue *values, size_t columns, size_t rows);

/* One column of the rows as an array, for a parameter of the type that value_array_type names. */
GByteArray *values_as_array(const DbValue *first, size_t columns, size_t rows);
const char *value_array_type(const DbValue *value);

/* A cell of any numeric type, or of text that spells a number. It must not be NULL. */
int64_t cell_integer(const PGresult *result, int row, int column);
double cell_real(const PGresult *result, int row, int column);
