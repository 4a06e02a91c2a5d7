/* A report as JUnit XML: a test case for each benchmark. */
#include "core/report/render_words.h"

/* XML cannot hold control characters even as references, so they go first. */
static void append_escaped(GString *out, const char *text)
{
    g_autofree char *line = terminal_text(text);
    g_autofree char *escaped = g_markup_escape_text(line, -1);
    g_string_append(out, escaped);
}

static void append_lines(GString *out, const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++) {
        g_string_append_c(out, '\n');
        append_escaped(out, lines->pdata[i]);
    }
}

typedef enum { CASE_PASSED, CASE_FAILURE, CASE_ERROR, CASE_SKIPPED, CASE_KINDS } CaseKind;

static CaseKind case_kind(const cJSON *row, Outcome state)
{
    if (state == OUTCOME_FAILED)
        return CASE_ERROR;
    if (state == OUTCOME_REGRESSED || cJSON_IsTrue(json_get(row, "fails")))
        return CASE_FAILURE;
    bool open = state == OUTCOME_INCONCLUSIVE || state == OUTCOME_UNPROVEN || state == OUTCOME_REMOVED ||
                state == OUTCOME_NO_BASELINE;
    return open ? CASE_SKIPPED : CASE_PASSED;
}

static void append_case(GString *out, const RowWords *words, CaseKind kind)
{
    static const char *const elements[CASE_KINDS] = {"system-out", "failure", "error", "skipped"};
    g_autofree char *figures =
        words->state == OUTCOME_REMOVED
            ? g_strdup(words->word)
            : g_strdup_printf("%s: %s %s to %s, %s (%s)", words->word, words->statistic, words->base.text,
                              words->value.text, words->change.text, words->interval.text);
    const char *element = elements[kind];
    g_string_append(out, "    <testcase classname=\"tailmark\" name=\"");
    append_escaped(out, words->label);
    g_string_append_printf(out, "\">\n      <%s", element);
    if (kind != CASE_PASSED) {
        bool has_figures = words->state != OUTCOME_FAILED && !g_str_equal(words->change.text, "-");
        g_string_append(out, " message=\"");
        append_escaped(out, has_figures || !words->details->len ? figures : words->details->pdata[0]);
        g_string_append_c(out, '"');
    }
    g_string_append_c(out, '>');
    append_escaped(out, figures);
    append_lines(out, words->details);
    g_string_append_printf(out, "</%s>\n    </testcase>\n", element);
}

char *render_junit(const cJSON *report)
{
    g_autoptr(GString) cases = g_string_new(NULL);
    g_autoptr(GPtrArray) rows = report_rows(report);
    int counts[CASE_KINDS] = {0};
    for (guint i = 0; i < rows->len; i++) {
        g_auto(RowWords) words = row_words(rows->pdata[i]);
        CaseKind kind = case_kind(rows->pdata[i], words.state);
        append_case(cases, &words, kind);
        counts[kind]++;
    }
    g_autoptr(GPtrArray) context = report_context(report);
    g_autoptr(GPtrArray) remarks = report_remarks(report);
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    g_string_append_printf(
        out,
        "  <testsuite name=\"tailmark\" tests=\"%d\" failures=\"%d\" errors=\"%d\" skipped=\"%d\">\n%s"
        "    <system-out>",
        (int)rows->len, counts[CASE_FAILURE], counts[CASE_ERROR], counts[CASE_SKIPPED], cases->str);
    append_escaped(out, json_get_string(report, "summary"));
    g_string_append_c(out, '\n');
    append_escaped(out, json_get_string(report, "headline"));
    append_lines(out, context);
    append_lines(out, remarks);
    g_string_append(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
    return g_string_free(out, false);
}
