/* The JSON and CSV forms that several routes share. */
#pragma once
#include "store/findings/budgets.h"
#include "store/history/runs.h"

/* Append the fields of a point: those that CSV has, and all of them. */
void point_csv_fields(Record *record, const Point *point);
void point_fields(Record *record, const Point *point, const char *unit);

/* The one label of a tail. */
Field trust_field(const Digest *digest, const char *unit);

/* Each *_members writes into an object that the caller has opened. */
void point_members(JsonWriter *out, const Point *point, const char *unit);
void budget_rule_members(JsonWriter *out, const BudgetRule *rule); /* without its id */
void run_members(JsonWriter *out, const char *project, const RunRow *row);
/* The doubts among `bits`, each with its meaning and advice, and the deciding one first. */
void advice_encode(JsonWriter *out, const char *key, unsigned bits);

/* The point of a result that has been loaded. It borrows the row's commit. */
Point point_of(const RunRow *row, int64_t id, const Result *result);
