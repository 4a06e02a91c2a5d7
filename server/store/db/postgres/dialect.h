/* Turns the SQL that db.h describes into PostgreSQL's. The caller frees what is returned. */
#pragma once
#include "store/db/db.h"

char *dialect_statement(const char *sql, const DbValue *values, size_t count);
char *dialect_migration(const char *sql);

/* Whether a statement, unless it fails, inserts exactly one row and returns nothing. */
bool dialect_adds_one_row(const char *sql);
