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

static const char *outcome_element(RowState state)
{
    if (state == ROW_REGRESSED)
        return "failure";
    if (state == ROW_FAILED)
        return "error";
    return state == ROW_INCONCLUSIVE || state == ROW_NO_BASELINE ? "skipped" : NULL;
}

static void append_case(GString *out, const RowWords *words)
{
    g_autofree char *figures =
        g_strdup_printf("%s: %s %s to %s, %s (%s)", row_state_name(words->state), words->statistic, words->base.text,
                        words->value.text, words->change.text, words->interval.text);
    const char *outcome = outcome_element(words->state), *element = outcome ? outcome : "system-out";
    g_string_append(out, "    <testcase classname=\"tailmark\" name=\"");
    append_escaped(out, words->label);
    g_string_append_printf(out, "\">\n      <%s", element);
    if (outcome) {
        bool has_figures = words->state != ROW_FAILED && !g_str_equal(words->change.text, "-");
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
    int counts[ROW_STATES] = {0}, total = 0;
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(report, "results")) {
        g_auto(RowWords) words = row_words(row);
        append_case(cases, &words);
        counts[words.state]++;
        total++;
    }
    g_autofree char *headline = report_headline(report);
    g_autoptr(GPtrArray) context = report_context(report);
    g_autoptr(GPtrArray) remarks = report_remarks(report);
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    g_string_append_printf(
        out,
        "  <testsuite name=\"tailmark\" tests=\"%d\" failures=\"%d\" errors=\"%d\" skipped=\"%d\">\n%s"
        "    <system-out>%s",
        total, counts[ROW_REGRESSED], counts[ROW_FAILED], counts[ROW_INCONCLUSIVE] + counts[ROW_NO_BASELINE],
        cases->str, headline);
    append_lines(out, context);
    append_lines(out, remarks);
    g_string_append(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
    return g_string_free(out, false);
}
