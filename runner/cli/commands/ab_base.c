/* The working tree against a commit. Each benchmark is another chance of a false alarm, so among many a change counts
 * only when fresh measurements show it again. */
#include "cli/commands/ab_base.h"
#include "cli/output/reporting.h"
#include "history/pairing.h"
#include "measure/sampling/timing.h"
#include "tailmark.h"
#include <math.h>

#define FALSE_CHANGE_RATE 0.005 /* of one look at one benchmark, in one direction */
#define FALSE_ALARM_RATE 0.01   /* of the whole comparison */

/* What the looks at one benchmark have shown. */
typedef struct {
    Pairing *shown;        /* the latest */
    PairedVerdict leaning; /* of the first: slower, faster, or same for no reason to look again */
    int proofs;
    bool open;
} Suspect;

/* How many looks must agree, out of one more than that. */
static int proofs_needed(guint benchmarks)
{
    int proofs = 1;
    while (benchmarks * (proofs + 1) * pow(FALSE_CHANGE_RATE, proofs) > FALSE_ALARM_RATE)
        proofs++;
    return proofs;
}

static PairedVerdict leaning_of(const Pairing *pairing)
{
    if (pairing->head->error)
        return PAIRED_SAME;
    if (pairing->outcome.verdict != PAIRED_INCONCLUSIVE)
        return pairing->outcome.verdict;
    Estimate ratio = pairing->outcome.statistics[STATISTIC_P50].ratio;
    double smallest = 1 + SMALLEST_CHANGE;
    bool worse = pairing->head->better == BETTER_LOWER ? ratio.value > smallest : ratio.value < 1 / smallest;
    return worse ? PAIRED_SLOWER : PAIRED_SAME;
}

static void take_look(Suspect *suspect, Pairing *pairing, int needed, int looks_left)
{
    suspect->shown = pairing;
    suspect->proofs += pairing->outcome.verdict == suspect->leaning;
    suspect->open = suspect->leaning != PAIRED_SAME && leaning_of(pairing) == suspect->leaning &&
                    suspect->proofs < needed && suspect->proofs + looks_left >= needed;
}

/* The cases that need another look, or NULL. */
static GStrv open_labels(const GArray *suspects)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < suspects->len; i++) {
        const Suspect *suspect = &g_array_index(suspects, Suspect, i);
        g_autofree char *label = benchmark_label(suspect->shown->head->benchmark, suspect->shown->head->params, NULL);
        if (suspect->open)
            g_strv_builder_add(builder, label);
    }
    g_auto(GStrv) labels = g_strv_builder_end(builder);
    return *labels ? g_steal_pointer(&labels) : NULL;
}

/* `looks` keeps the pairings that the suspects borrow. */
static bool investigate(const Build *base, const Build *head, GPtrArray *looks, GArray *suspects, GError **error)
{
    PairingPlan plan = {.usual_pairs = TAILMARK_DEFAULT_REPEATS, .effort = 1};
    GPtrArray *pairings = builds_compare(base, head, &plan, error);
    if (!pairings)
        return false;
    g_ptr_array_add(looks, pairings);
    int needed = proofs_needed(pairings->len);
    for (guint i = 0; i < pairings->len; i++) {
        Suspect suspect = {.leaning = leaning_of(pairings->pdata[i])};
        take_look(&suspect, pairings->pdata[i], needed, needed);
        g_array_append_val(suspects, suspect);
    }
    for (int left = needed - 1; left >= 0; left--) {
        g_auto(GStrv) labels = open_labels(suspects);
        if (!labels)
            break;
        note("measuring %u of %u again, to be sure", g_strv_length(labels), suspects->len);
        plan = (PairingPlan){plan.usual_pairs, .effort = 2, .labels = labels, .quiet = true};
        if (!(pairings = builds_compare(base, head, &plan, error)))
            return false;
        g_ptr_array_add(looks, pairings);
        for (guint i = 0; i < suspects->len; i++) {
            Suspect *suspect = &g_array_index(suspects, Suspect, i);
            Pairing *again = suspect->open ? pairing_find(pairings, suspect->shown->head) : NULL;
            if (again)
                take_look(suspect, again, needed, left);
        }
    }
    return true;
}

static bool is_change(PairedVerdict verdict)
{
    return verdict == PAIRED_SLOWER || verdict == PAIRED_FASTER;
}

static void add_row(Report *report, const Suspect *suspect, int needed)
{
    PairedOutcome outcome = suspect->shown->outcome;
    bool unproven = is_change(outcome.verdict) && (outcome.verdict != suspect->leaning || suspect->proofs < needed);
    for (Statistic i = STATISTIC_P50; unproven && i < STATISTIC_COUNT; i++)
        if (is_change(outcome.statistics[i].verdict))
            outcome.verdict = outcome.statistics[i].verdict = PAIRED_INCONCLUSIVE;
    ReportRow *row = paired_add_row(report, NULL, suspect->shown->base, suspect->shown->head, &outcome);
    if (unproven && row->verdict == VERDICT_INCONCLUSIVE)
        row_set_reason(row, "a change showed in one measurement and not in the others");
}

static Build *build_or_fail(const Recipe *recipe, const char *commit, GError **error)
{
    g_autofree char *title = commit ? commit_title(commit) : g_strdup("the working tree");
    note("%s %s", recipe->build ? "building" : "checking out", title);
    g_autoptr(Build) build = build_new(recipe, commit, error);
    if (build && build->failure)
        (void)fail(error, ERROR_INVALID, "%s: %s", build->name, build->failure);
    return build && !build->failure ? g_steal_pointer(&build) : NULL;
}

cJSON *compare_against_base(Recipe *recipe, const char *base, char *const *accept, GError **error)
{
    g_autofree char *commit = recipe_prepare(recipe, error) ? commit_resolve(base, error) : NULL;
    g_autoptr(Build) head_build = commit ? build_or_fail(recipe, NULL, error) : NULL;
    g_autoptr(Build) base_build = head_build ? build_or_fail(recipe, commit, error) : NULL;
    g_autoptr(GPtrArray) looks = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(Suspect));
    if (!base_build || !investigate(base_build, head_build, looks, suspects, error))
        return NULL;

    g_autoptr(Report) report = report_new("compare");
    report->baseline_commit = g_strdup(commit);
    report->baseline_reason = g_strdup("measured in pairs against the working tree, on this machine");
    for (guint i = 0; i < suspects->len; i++)
        add_row(report, &g_array_index(suspects, Suspect, i), proofs_needed(suspects->len));
    report_accept(report, accept);
    g_auto(JsonWriter) out = {0};
    report_write(&out, report);
    return report_from_writer(&out, error);
}
