/* A report, as report_write gives it, in the forms that people and CI services read. Names stay text in each. */
#pragma once
#include "core/json/reader.h"

typedef enum { REPORT_TEXT, REPORT_JSON, REPORT_MARKDOWN, REPORT_JUNIT } ReportFormat;

/* Finds a format by its name: "text", "json", "markdown" or "junit". */
bool report_format_find(const char *name, ReportFormat *format);

/* The caller frees the text. Markdown drops its least urgent rows to stay within `most_bytes`, and says so; 0 is no
 * limit. If the report has a `link`, Markdown ends with it. */
char *report_render(const cJSON *report, ReportFormat format, size_t most_bytes);
