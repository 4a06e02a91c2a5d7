/* The table's parameters, as columns and as filters, and the further columns that a request asks for. */
#pragma once
#include "api/request.h"
#include "store/history/points.h"
#include "store/history/series.h"

typedef struct TableColumns TableColumns;

/* Reads ?param= and ?column=. */
TableColumns *table_columns_read(Request *request, GError **error);
void table_columns_free(TableColumns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableColumns, table_columns_free)

/* Makes `series` the one whose rows follow. False if ?param= leaves it out. */
bool table_columns_choose(TableColumns *columns, const Series *series);

/* For CSV, whose header comes first: gives a column to each parameter of the chosen series. */
void table_columns_add_params(TableColumns *columns);
/* Each lengthens the line of CSV that was written last. */
void table_columns_csv_header(TableColumns *columns, GString *out);
void table_columns_csv(TableColumns *columns, GString *out, const Point *point);
/* Writes the same into an object that the caller has opened. */
void table_columns_members(TableColumns *columns, JsonWriter *out, const Point *point);
