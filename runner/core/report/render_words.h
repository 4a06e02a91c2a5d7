/* The wording that the text, Markdown and JUnit reports share. It is plain text, which each of them escapes.
 * The caller frees whatever is returned without const. */
#pragma once
#include "core/json/reader.h"
#include "core/report/render_text.h"

/* "Judged 48 of 50 benchmarks: 1 regressed, 47 unchanged." */
char *report_headline(const cJSON *report);

/* Sentences on the baseline and the suite as a whole. */
GPtrArray *report_context(const cJSON *report);

/* Sentences for the end: notes, each doubt once, and what differs in the surroundings. */
GPtrArray *report_remarks(const cJSON *report);

typedef enum {
    ROW_REGRESSED,
    ROW_FAILED,
    ROW_ACCEPTED,
    ROW_INCONCLUSIVE,
    ROW_IMPROVED,
    ROW_NO_BASELINE,
    ROW_BUDGET_MET,
    ROW_UNCHANGED,
    ROW_STATES
} RowState;

RowState row_state(const cJSON *row);
const char *row_state_name(RowState state);

/* A row's cells, for its deciding statistic. */
typedef struct {
    RowState state;
    const char *label, *statistic; /* borrowed from the row */
    Quantity base, value, change, interval;
    GPtrArray *details; /* sentences: the error, the reason, the budget, other statistics that moved */
} RowWords;

RowWords row_words(const cJSON *row);
void row_words_clear(RowWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowWords, row_words_clear)

char *render_markdown(const cJSON *report, size_t most_bytes);
char *render_junit(const cJSON *report);
