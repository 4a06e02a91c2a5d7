/* The readers, for the table in import/formats.c, and the little that one format borrows from another. */
#pragma once
#include "import/reader/facts.h"
#include "import/reader/lines.h"
#include <math.h>

#define DECLARE_JSON(name)                                                                                             \
    bool name##_is_json(const cJSON *root);                                                                            \
    void name##_read_json(Import *import, cJSON *root)
#define DECLARE_TEXT(name)                                                                                             \
    bool name##_is_text(const char *text, const ImportOptions *options);                                               \
    void name##_read_text(Import *import, const char *text)

DECLARE_JSON(documents);
DECLARE_JSON(pytest);
DECLARE_JSON(hyperfine);
DECLARE_JSON(google);
DECLARE_JSON(jmh);
DECLARE_JSON(pyperf);
DECLARE_JSON(dotnet);
DECLARE_JSON(vitest);
DECLARE_JSON(tinybench);
DECLARE_JSON(asv);
DECLARE_JSON(bmf);
DECLARE_JSON(gab_custom);
DECLARE_JSON(gab_history);
DECLARE_JSON(criterion);
DECLARE_JSON(nanobench);
DECLARE_JSON(k6_summary);
DECLARE_JSON(locust);
DECLARE_JSON(vegeta);
DECLARE_JSON(oha);
DECLARE_JSON(fio);
DECLARE_JSON(vllm);

DECLARE_TEXT(hyperfine);
DECLARE_TEXT(gab_history);
DECLARE_TEXT(criterion);
DECLARE_TEXT(catch2);
DECLARE_TEXT(go);
DECLARE_TEXT(libtest);
DECLARE_TEXT(csv);
DECLARE_TEXT(numbers);
DECLARE_TEXT(jmh);
DECLARE_TEXT(nanobench);
DECLARE_TEXT(k6_lines);
DECLARE_TEXT(k6_csv);
DECLARE_TEXT(jmeter);
DECLARE_TEXT(locust);
DECLARE_TEXT(vegeta);
DECLARE_TEXT(vegeta_log);
DECLARE_TEXT(oha_log);
DECLARE_TEXT(hey);
DECLARE_TEXT(hey_log);
DECLARE_TEXT(wrk);
DECLARE_TEXT(hdr);
DECLARE_TEXT(hdr_log);
DECLARE_TEXT(fio);
DECLARE_TEXT(fio_log);
DECLARE_TEXT(presentmon);

/* oha prints its report as hey does. Among its errors are the requests under way when the time was up. */
#define OHA_AT_DEADLINE "aborted due to deadline"
bool oha_is_text(const char *text, const ImportOptions *options);
/* Reads a CSV with a request a row: its time in seconds under titles[0], and its HTTP status under `status`. */
Entry *hey_read_requests(Import *import, const char *text, const char *const *titles, const char *status);

/* Whether the bytes are what `vegeta attack` itself writes. */
bool vegeta_is_binary(const char *text, size_t length);

/* Reads a row "VALUE SHARE COUNT ..." of the spectrum that HdrHistogram and wrk2 print. Alters the line. */
bool hdr_parse_spectrum_row(char *line, double *value, double *share, double *count);

/* Reads the JSON value at *offset a row at a time, if it opens as Google Benchmark writes it: a tree of all its rows
 * would take six times the file's size. False, with nothing read, for any other value. */
bool google_read_by_rows(Import *import, const Format *format, const char *text, size_t length, size_t *offset);

/* Whether the text starts with one of cargo's JSON messages. */
bool criterion_is_message(const char *text);

/* github-action-benchmark's history holds other tools' results, which get the names that those tools' readers give. */
Entry *go_entry(Import *import, const char *name, const char *package);
void go_add(Entry *entry, const char *unit, double value, SampleKind kind);
Entry *google_entry(Import *import, const char *name, const char *scope);
/* Where "_mean" or its like starts in a name, or NULL. */
char *google_aggregate_ending(const char *name);
void jmh_describe(Entry *entry, const char *mode, double threads);
/* A row of the action's, {name, unit, value, range, extra}: its value, and adding a value in its unit. */
double gab_value(const cJSON *row);
void gab_add(Entry *entry, const cJSON *row, double value);
