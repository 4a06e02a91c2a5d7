/* The wording that the text, Markdown and JUnit reports share. It is plain text, which each of them escapes.
 * The caller frees whatever is returned without const. */
#pragma once
#include "core/json/reader.h"
#include "core/report/outcome.h"
#include "core/report/render_text.h"

/* The report's results and removed benchmarks, the most urgent first. */
GPtrArray *report_rows(const cJSON *report);

/* Sentences on the baseline and the suite as a whole. */
GPtrArray *report_context(const cJSON *report);

/* Sentences for the end: notes, each doubt once, and what differs in the surroundings. */
GPtrArray *report_remarks(const cJSON *report);

/* What the report says that the row comes to. */
Outcome row_state(const cJSON *row);

/* A row's cells, for its deciding statistic. */
typedef struct {
    Outcome state;
    const char *word, *statistic; /* borrowed */
    char *label;                  /* with its variant */
    Quantity base, value, change, interval;
    GPtrArray *details;   /* sentences: the error, the reason, the budget, other statistics that moved, functions */
    bool names_functions; /* in the last of them */
} RowWords;

RowWords row_words(const cJSON *row);
void row_words_clear(RowWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowWords, row_words_clear)

char *render_markdown(const cJSON *report, size_t most_bytes);
/* The same, below a line that says whose it is. `job` has a string for each word, such as "project". */
char *render_comment(const cJSON *report, const cJSON *job, size_t most_bytes);
char *render_junit(const cJSON *report);
