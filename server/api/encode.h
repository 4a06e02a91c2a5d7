/* The JSON forms that several routes share. */
#pragma once
#include "store/history/runs.h"

/* Each *_members writes into an object that the caller has opened. */
void series_encode(JsonWriter *out, const char *key, const Series *series);
void point_members(JsonWriter *out, const Point *point);
void run_members(JsonWriter *out, const char *project, const RunRow *row);
/* The doubts among `bits`, each with its meaning and advice. */
void advice_encode(JsonWriter *out, const char *key, unsigned bits);

/* The point of a result that has been loaded. It borrows the row's commit. */
Point point_of(const RunRow *row, int64_t id, const Result *result);

/* A point's columns in CSV. */
#define POINT_CSV_HEADER                                                                                               \
    "result,run,commit,time,n,sample_kind,frames,min,max,p50,p50_low,p50_high,p95,p95_low,p95_high,p99,p99_low,"       \
    "p99_high,tail_is_trustworthy,doubts,failed"
void point_csv(GString *out, const Point *point);
