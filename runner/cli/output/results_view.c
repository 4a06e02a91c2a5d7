/* Fresh results as a person reads them. */
#include "cli/output/results_view.h"
#include "cli/command.h"
#include "core/base/quantity.h"
#include "core/model/failures.h"
#include "core/report/render_text.h"
#include "core/report/report.h"
#include "core/stats/summarise.h"
#include <math.h>

#define SHOWN(value, result) (quantity_format(value, (result)->unit).text)

static bool shows_tail(const Result *result, const Summary *summary)
{
    return is_time(result->unit) && !summary_is_few_rounds(summary);
}

/* The doubts worth a word. The caveat on few rounds stands for those about the tail that is not shown. */
static unsigned shown_doubts(const Result *result, const Summary *summary)
{
    unsigned doubts = is_time(result->unit) ? summary->doubts : 0;
    if (!shows_tail(result, summary))
        return doubts & ~(DOUBT_FEW_SAMPLES | DOUBT_TAIL_UNBOUNDED);
    return doubts & DOUBT_FEW_SAMPLES ? doubts & ~DOUBT_TAIL_UNBOUNDED : doubts;
}

static void show_estimate(FILE *to, const char *name, Estimate estimate, const Result *result)
{
    fprintf(to, "  %-6s%10s", name, SHOWN(estimate.value, result));
    if (!isnan(estimate.low) && !isnan(estimate.high))
        fprintf(to, "   95%% interval %s to %s", SHOWN(estimate.low, result), SHOWN(estimate.high, result));
    else if (!isnan(estimate.low))
        fprintf(to, "   95%% interval from %s, with no upper bound", SHOWN(estimate.low, result));
    fputc('\n', to);
}

/* One line, after `lead`. */
static void show_pacing(FILE *to, const char *lead, const Result *result)
{
    const Pacing *pacing = &result->conditions.pacing;
    if (pacing->rate_reached == 0)
        return;
    fprintf(to, "%s%s", lead, quantity_format(pacing->rate_reached, "calls a second").text);
    if (pacing->rate > 0)
        fprintf(to, " of %g; service time p50 %s, p99 %s; the runner added p50 %s, p99 %s", pacing->rate,
                SHOWN(pacing->service_p50, result), SHOWN(pacing->service_p99, result),
                SHOWN(pacing->lateness_p50, result), SHOWN(pacing->lateness_p99, result));
    fputc('\n', to);
}

static void show_count(FILE *to, const Result *result, const Summary *summary)
{
    fprintf(to, "  %s a call", SHOWN(summary->p50.value, result));
    if (summary->min < summary->max)
        fprintf(to, ", from %.0f to %.0f over %zu fresh processes", summary->min, summary->max, result->n);
    else if (result->n > 1)
        fprintf(to, ", the same in %zu fresh processes", result->n);
    fputc('\n', to);
}

static void show_in_full(FILE *to, const Result *result)
{
    Summary summary = result_summary(result);
    g_autofree char *label = result_shown_label(result);
    fprintf(to, "%s\n", label);
    if (is_instructions(result->unit)) {
        show_count(to, result, &summary);
        return;
    }
    show_estimate(to, "p50", summary.p50, result);
    if (shows_tail(result, &summary)) {
        show_estimate(to, "p95", summary.p95, result);
        show_estimate(to, "p99", summary.p99, result);
    }
    fprintf(to, "  %-6s%10s to %s\n", "range", SHOWN(summary.min, result), SHOWN(summary.max, result));
    if (!is_time(result->unit)) {
        fprintf(to, "  one call in each of %zu fresh processes\n", result->n);
        return;
    }
    double frame = summary.p50.value / result->frames;
    fprintf(to, "  %zu call%s after %d of warm-up", result->n, result->n == 1 ? "" : "s", result->warmup);
    if (result_has_frames(result))
        fprintf(to, "; at the median %s a frame, %s", SHOWN(frame, result), quantity_format(1e9 / frame, "fps").text);
    fprintf(to, "%s\n", result->conditions.preliminary ? "; preliminary" : "");
}

static char *remarks_on(const Result *result, const Summary *summary)
{
    g_autoptr(GStrvBuilder) remarks = g_strv_builder_new();
    if (result->conditions.preliminary)
        g_strv_builder_add(remarks, "preliminary");
    if (result->failures.failed)
        g_strv_builder_add(remarks, quantity_format(failures_percent(result->failures), "% failed").text);
    if (result->frames > 1)
        g_strv_builder_add(remarks, quantity_format(1e9 * result->frames / summary->p50.value, "fps").text);
    for (const DoubtText *doubt = doubt_texts; doubt->name; doubt++)
        if (shown_doubts(result, summary) & doubt->bit && !doubt->quiet)
            g_strv_builder_add(remarks, doubt->name);
    g_auto(GStrv) list = g_strv_builder_end(remarks);
    return g_strjoinv(", ", list);
}

static void add_row(TextTable *table, const Result *result, bool tails)
{
    g_autofree char *label = result_shown_label(result);
    Summary summary = result_summary(result);
    bool tail = !result->error && shows_tail(result, &summary);
    g_autofree char *remarks = result->error ? g_strdup("FAILED") : remarks_on(result, &summary);
    g_autofree char *count = g_strdup_printf("%zu", result->n);
    text_table_add(table, label, count, SHOWN(summary.p50.value, result));
    if (tails)
        text_table_add(table, SHOWN(tail ? summary.p95.value : NAN, result),
                       SHOWN(tail ? summary.p99.value : NAN, result));
    text_table_add(table, SHOWN(summary.min, result), SHOWN(summary.max, result), remarks);
}

static void show_table(FILE *to, const Run *run)
{
    bool tails = false;
    for (guint i = 0; i < run->results->len; i++) {
        const Result *result = run->results->pdata[i];
        tails |= !result->error && shows_tail(result, &(Summary){.n = result->n});
    }
    g_autoptr(TextTable) table = text_table_new(tails ? "lrrrrrrl" : "lrrrrl");
    text_table_add(table, "benchmark", "n", "p50");
    if (tails)
        text_table_add(table, "p95", "p99");
    text_table_add(table, "min", "max", "");
    for (guint i = 0; i < run->results->len; i++)
        add_row(table, run->results->pdata[i], tails);
    g_autofree char *text = text_table_render(table);
    fputs(text, to);
}

static void show_budget(FILE *to, const Result *result, const BudgetCheck *check)
{
    const Budget *budget = &check->budget;
    BudgetOutcome outcome = check->outcome;
    g_autofree char *reason = budget_check_reason(check);
    g_autofree char *label = result_shown_label(result);
    if (budget->of_failures) {
        fprintf(to, "Budget %s for %s: %s.\n", budget_verdict_name(outcome.verdict), label, reason);
        if (outcome.verdict == BUDGET_MISSED && budget->limit == 0)
            fprintf(to, "  To allow some, give a budget such as '1%% failed'.\n");
        return;
    }
    fprintf(to, "Budget %s for %s: %s %s a call", budget_verdict_name(outcome.verdict), label,
            is_time(result->unit) ? "the deadline is" : "the limit is", SHOWN(outcome.deadline, result));
    if (budget->fps > 0)
        fprintf(to, " (%g fps, %d frame%s a call)", budget->fps, result->frames, result->frames == 1 ? "" : "s");
    fprintf(to, ".\n");
    g_autofree char *name = g_strdup_printf("p%g", budget->percentile);
    show_estimate(to, name, outcome.estimate, result);
    if (reason)
        fprintf(to, "  %s\n", reason);
    else if (is_time(result->unit) && check->frames)
        fprintf(to, "  %s at %s\n", quantity_format(outcome.fps, "fps").text, name);
    size_t needed = samples_to_judge_alone(budget->percentile / 100);
    if (outcome.disturbed)
        fprintf(to, "  Only the time that other processes took breaks the limit. Measure on a quieter machine.\n");
    else if (outcome.verdict == BUDGET_UNPROVEN && result->n < needed)
        fprintf(to, "  Take at least %zu samples to decide.\n", needed);
    else if (outcome.verdict == BUDGET_UNPROVEN)
        fprintf(to, "  The limit lies within the interval; more samples would narrow it (--max-time).\n");
}

void result_show_budgets(FILE *to, const Result *result)
{
    g_autoptr(Result) share = result_failure_share(result);
    for (size_t i = 0; !result->error && i < result->budgets.count; i++) {
        const Result *judged = result->budgets.items[i].of_failures && share ? share : result;
        BudgetCheck check = budgets_judge_one(result->budgets, i, judged);
        if (check.budget.percentile > 0)
            show_budget(to, result, &check);
    }
}

void result_show_override(FILE *to, const Result *result)
{
    fprintf(to, "Measured under %s: marked as distorted, and never used as a baseline.\n",
            json_get_string(result->metadata, "instrumented"));
}

static void show_story(FILE *to, const Result *result, bool is_alone)
{
    Summary summary = result_summary(result);
    TailStory story = summary_tail_story(&summary);
    g_autofree char *label = result_shown_label(result);
    g_autofree char *lead = is_alone ? g_strdup("  ") : g_strconcat(label, ": ", NULL);
    show_pacing(to, lead, result);
    if (*story.text)
        fprintf(to, "%s%s\n", lead, story.text);
}

static void show_caveats(FILE *to, const Run *run)
{
    unsigned doubts = 0;
    bool few_rounds = false;
    const Result *overridden = NULL;
    for (guint i = 0; i < run->results->len; i++) {
        const Result *result = run->results->pdata[i];
        if (!overridden && result->conditions.overridden)
            overridden = result;
        if (result->error)
            continue;
        Summary summary = result_summary(result);
        doubts |= shown_doubts(result, &summary);
        few_rounds |= is_time(result->unit) && summary_is_few_rounds(&summary);
    }
    if (few_rounds)
        fprintf(to, "Note: fewer than %d rounds give a median and a range, but no tail that can be trusted.\n",
                P95_FEWEST_SAMPLES);
    for (const DoubtText *doubt = doubt_texts; doubt->name; doubt++)
        if (doubts & doubt->bit)
            fprintf(to, "%s (%s): %s %s\n", doubt->quiet ? "Note" : "Doubt", doubt->name, doubt->meaning,
                    doubt->advice);
    if (overridden)
        result_show_override(to, overridden);
}

void results_show(FILE *to, const Run *run)
{
    const Result *first = run->results->pdata[0];
    if (run->results->len == 1 && !first->error)
        show_in_full(to, first);
    else
        show_table(to, run);
    for (guint i = 0; i < run->results->len; i++)
        show_story(to, run->results->pdata[i], run->results->len == 1);
    for (guint i = 0; i < run->results->len; i++)
        result_show_budgets(to, run->results->pdata[i]);
    show_caveats(to, run);
    fflush(to);
}

bool result_note_failure(const Result *result)
{
    g_autofree char *label = result_shown_label(result);
    if (result->error)
        note("%s: %s", label, result->error);
    return result->error != NULL;
}

guint results_note_failures(const Run *run)
{
    guint failures = 0;
    for (guint i = 0; i < run->results->len; i++)
        failures += result_note_failure(run->results->pdata[i]);
    return failures;
}
