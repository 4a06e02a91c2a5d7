/* The wording of reports. */
#include "core/report/render_words.h"
#include "core/stats/summary.h"
#include <math.h>

#define DIFFERENCES_SHOWN 8

#define add_line(lines, ...) g_ptr_array_add((lines), g_strdup_printf(__VA_ARGS__))

static const char *text_of(const cJSON *object, const char *key)
{
    const char *text = json_get_string(object, key);
    return text ? text : "";
}

RowState row_state(const cJSON *row)
{
    if (json_has_string(row, "verdict", "regressed"))
        return cJSON_IsTrue(json_get(row, "accepted")) ? ROW_ACCEPTED : ROW_REGRESSED;
    if (json_get_string(row, "error"))
        return ROW_FAILED;
    if (json_has_string(row, "verdict", "inconclusive"))
        return ROW_INCONCLUSIVE;
    if (json_has_string(row, "verdict", "improved"))
        return ROW_IMPROVED;
    if (json_has_string(json_get(row, "budget"), "verdict", "met"))
        return ROW_BUDGET_MET;
    if (json_has_string(json_get(row, "budget"), "verdict", "unproven"))
        return ROW_INCONCLUSIVE;
    return json_has_string(row, "verdict", "pass") ? ROW_UNCHANGED : ROW_NO_BASELINE;
}

const char *row_state_name(RowState state)
{
    static const char *const names[] = {
        [ROW_REGRESSED] = "regressed",       [ROW_FAILED] = "failed",       [ROW_ACCEPTED] = "accepted",
        [ROW_INCONCLUSIVE] = "inconclusive", [ROW_IMPROVED] = "improved",   [ROW_NO_BASELINE] = "no baseline",
        [ROW_BUDGET_MET] = "within budget",  [ROW_UNCHANGED] = "unchanged",
    };
    return names[state];
}

char *report_headline(const cJSON *report)
{
    int counts[ROW_STATES] = {0};
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(report, "results"))
        counts[row_state(row)]++;
    double total = json_get_number(report, "total");
    GString *line = g_string_new(NULL);
    g_string_printf(line, "Judged %.0f of %.0f benchmark%s", json_get_number(report, "judged"), total,
                    total == 1 ? "" : "s");
    const char *separator = ": ";
    for (RowState state = 0; state < ROW_STATES; state++)
        if (counts[state]) {
            g_string_append_printf(line, "%s%d %s%s", separator, counts[state], state == ROW_NO_BASELINE ? "with " : "",
                                   row_state_name(state));
            separator = ", ";
        }
    g_string_append_c(line, '.');
    return g_string_free(line, false);
}

GPtrArray *report_context(const cJSON *report)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    const cJSON *baseline = json_get(report, "baseline"), *suite = json_get(report, "suite");
    const char *branch = text_of(baseline, "branch"), *commit = text_of(baseline, "commit");
    const char *reason = text_of(baseline, "reason");
    bool placed = *branch || *commit;
    if (placed || *reason)
        add_line(lines, "Baseline: %s%s%.12s%s%s%s", branch, *branch && *commit ? " at " : "", commit,
                 placed && *reason ? " (" : "", reason, placed && *reason ? ")" : "");
    if (cJSON_IsObject(suite) && !json_has_string(suite, "verdict", "pass"))
        add_line(lines, "All benchmarks together: %s, %s", change_format(json_get_number(suite, "ratio")).text,
                 text_of(suite, "verdict"));
    return lines;
}

static int rows_with_doubt(const cJSON *report, const char *name)
{
    int count = 0;
    const cJSON *row, *doubt;
    cJSON_ArrayForEach (row, json_get(report, "results"))
        if (!cJSON_IsTrue(json_get(row, "few_rounds")))
            cJSON_ArrayForEach (doubt, json_get(row, "doubts"))
                count += g_strcmp0(cJSON_GetStringValue(doubt), name) == 0;
    return count;
}

static void add_caveats(GPtrArray *lines, const cJSON *report)
{
    int few_rounds = 0;
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(report, "results"))
        few_rounds += cJSON_IsTrue(json_get(row, "few_rounds"));
    if (few_rounds)
        add_line(lines, "Only a few rounds for %d of them: these show their median and range, and no tail.",
                 few_rounds);
    for (const DoubtText *doubt = doubt_texts; doubt->name; doubt++) {
        int count = doubt->quiet ? 0 : rows_with_doubt(report, doubt->name);
        if (count)
            add_line(lines, "%s (%d of them): %s %s", doubt->name, count, doubt->meaning, doubt->advice);
    }
}

static void add_differences(GPtrArray *lines, const cJSON *differences)
{
    int count = 0;
    const cJSON *difference;
    cJSON_ArrayForEach (difference, differences) {
        const char *before = json_get_string(difference, "before"), *after = json_get_string(difference, "after");
        if (count++ < DIFFERENCES_SHOWN)
            add_line(lines, "Differs from the baseline: %.120s was %.120s and is %.120s", text_of(difference, "name"),
                     before ? before : "not set", after ? after : "not set");
    }
    if (count > DIFFERENCES_SHOWN)
        add_line(lines, "The JSON report has %d more differences.", count - DIFFERENCES_SHOWN);
}

GPtrArray *report_remarks(const cJSON *report)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    int suspects = cJSON_GetArraySize(json_get(report, "repeat"));
    if (suspects)
        add_line(lines, "A repeat would decide %d of them: give another run's file too, or use --rerun.", suspects);
    const cJSON *note;
    cJSON_ArrayForEach (note, json_get(report, "notes"))
        g_ptr_array_add(lines, json_display(note));
    add_caveats(lines, report);
    add_differences(lines, json_get(report, "differences"));
    return lines;
}

static Quantity interval_words(const cJSON *statistic)
{
    Quantity words = {"-"};
    double low = json_get_number(statistic, "ratio_low"), high = json_get_number(statistic, "ratio_high");
    if (isfinite(low) && isfinite(high))
        g_snprintf(words.text, sizeof words.text, "%s to %s", change_format(low).text, change_format(high).text);
    else if (isfinite(low) || isfinite(high))
        g_snprintf(words.text, sizeof words.text, "%s or %s", change_format(isfinite(low) ? low : high).text,
                   isfinite(low) ? "more" : "less");
    return words;
}

static char *budget_words(const cJSON *budget, const char *unit)
{
    double high = json_get_number(budget, "high"), fps = json_get_number(budget, "fps");
    GString *line = g_string_new(NULL);
    g_string_printf(line, "budget %s: p%g is %s (%s to %s) against %s a call", text_of(budget, "verdict"),
                    json_get_number(budget, "percentile"), quantity_format(json_get_number(budget, "value"), unit).text,
                    quantity_format(json_get_number(budget, "low"), unit).text,
                    isfinite(high) ? quantity_format(high, unit).text : "no upper bound",
                    quantity_format(json_get_number(budget, "deadline"), unit).text);
    if (isfinite(fps))
        g_string_append_printf(line, ", %.1f fps at p%g", fps, json_get_number(budget, "percentile"));
    return g_string_free(line, false);
}

static void add_statistic(RowWords *words, const cJSON *statistic, const char *unit)
{
    Quantity base = quantity_format(json_get_number(statistic, "base"), unit);
    Quantity value = quantity_format(json_get_number(statistic, "value"), unit);
    Quantity change = change_format(json_get_number(statistic, "ratio")), interval = interval_words(statistic);
    if (json_has_string(statistic, "name", words->statistic)) {
        words->base = base;
        words->value = value;
        words->change = change;
        words->interval = interval;
    } else if (words->state != ROW_UNCHANGED && isfinite(json_get_number(statistic, "ratio"))) {
        add_line(words->details, "%s %s to %s, %s (%s)", text_of(statistic, "name"), base.text, value.text, change.text,
                 interval.text);
    }
}

RowWords row_words(const cJSON *row)
{
    const char *unit = text_of(row, "unit");
    RowWords words = {.state = row_state(row),
                      .label = text_of(row, "label"),
                      .statistic = text_of(row, "statistic"),
                      .details = g_ptr_array_new_with_free_func(g_free)};
    words.base = words.value = words.change = words.interval = (Quantity){"-"};
    if (json_get_string(row, "error"))
        add_line(words.details, "%.400s", text_of(row, "error"));
    else if (json_get_string(row, "reason"))
        add_line(words.details, "%s", text_of(row, "reason"));
    if (cJSON_IsObject(json_get(row, "budget")))
        g_ptr_array_add(words.details, budget_words(json_get(row, "budget"), unit));
    const cJSON *statistic;
    cJSON_ArrayForEach (statistic, json_get(row, "statistics"))
        add_statistic(&words, statistic, unit);
    if (cJSON_IsTrue(json_get(row, "few_rounds")) && json_get_number(row, "n") > 1)
        add_line(words.details, "%.0f rounds, from %s to %s", json_get_number(row, "n"),
                 quantity_format(json_get_number(row, "min"), unit).text,
                 quantity_format(json_get_number(row, "max"), unit).text);
    return words;
}

void row_words_clear(RowWords *words)
{
    g_clear_pointer(&words->details, g_ptr_array_unref);
}
