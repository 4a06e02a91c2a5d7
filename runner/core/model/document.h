/* The run document: schema/run.schema.json in code. */
#pragma once
#include "core/model/run.h"

/* Validates and normalises a document, taking what it needs out of the tree. An error names the field and cause.
 * Fields that the schema does not know are kept in the metadata, unless they look like mistakes (mistaken_fields.h). */
Run *run_decode(cJSON *document, GError **error);

/* Parses one document or a JSON array of them, and with JSON_UNBOUNDED also one a line, into at least one Run.
 * text[length] must be NUL. */
GPtrArray *run_parse_all(const char *text, size_t length, JsonFlags flags, GError **error);

/* The same for the body of a check, whose array may end in {"pairs": REPORT}. It then sets *pairs, for the caller to
 * free. */
GPtrArray *run_parse_check(const char *text, size_t length, cJSON **pairs, GError **error);

/* Writes a run as one object on one line. */
void run_encode(JsonWriter *out, const char *key, const Run *run);

/* The parts of a document, as members of an object that the caller has opened: a run without its results,
 * ancestors, subject and tags, and a result without its identity and samples. The store keeps these as they are written
 * here. */
void run_encode_header(JsonWriter *out, const Run *run);
void result_encode_details(JsonWriter *out, const Result *result);
bool run_decode_header(cJSON *object, Run *run, GError **error);
bool result_decode_details(cJSON *object, Result *result, GError **error);

/* One budget is {"percentile", "limit" or "fps"}, several are a list of those, and none is null. */
void budgets_encode(JsonWriter *out, const char *key, Budgets budgets);
bool budget_decode(cJSON *object, Budget *budget, GError **error);

/* A summary as members of an open object: n, sample_kind, min, max, p50, p95 and p99 each with _low and _high,
 * tail_is_trustworthy and doubts. */
void summary_encode(JsonWriter *out, const Summary *summary);

/* Doubt bits as a list of names. */
void doubts_encode(JsonWriter *out, const char *key, unsigned doubts);
/* The conditions that are known, as members of an open object. */
void conditions_encode(JsonWriter *out, const Conditions *conditions);

/* A summary's figures by name, in a fixed order that the store relies on. Ends with a NULL name. */
typedef struct {
    const char *name;
    size_t offset;
} SummaryFigure;
#define SUMMARY_FIGURES 11
extern const SummaryFigure summary_figures[SUMMARY_FIGURES + 1];
#define SUMMARY_FIGURE(summary, figure) (*(double *)((char *)(summary) + (figure)->offset))

/* Indexed by SampleKind, Better and Output, and ended by NULL. */
extern const char *const sample_kind_names[], *const better_names[], *const output_names[];
const char *sample_kind_name(SampleKind kind);
