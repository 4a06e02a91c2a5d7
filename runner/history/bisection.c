/* Bisection that distrusts each comparison: the change is proved before the search, a commit is placed only by an
 * interval, and the answer is proved again by comparing it directly with its neighbour. */
#include "history/bisection.h"
#include "core/stats/policy.h"
#include <glib.h>
#include <math.h>

#define MOST_LOOKS 4 /* at one question, each with twice the pairs of the last */
#define LOOKS_TO_PROVE_CHANGE 2
#define MOST_UNDECIDED 3
#define SEARCHES 2
/* Shares of the whole change, on a log scale. The line between the two levels lies below the middle, so that the first
 * of two equal steps counts as changed. */
#define DIVIDING_SHARE 0.4
#define CHANGED_AT_LEAST 0.2
#define UNCHANGED_AT_MOST 0.7
#define SMALLEST_STEP_SHARE 0.25

typedef struct {
    size_t from, to;
} Bracket;

typedef enum { PLACE_UNCHANGED, PLACE_CHANGED, PLACE_UNDECIDED, PLACE_UNUSABLE } Place;

typedef struct {
    const Bisection *bisection;
    BisectionOutcome outcome;
    bool *unusable;
    bool stopped;
    int first_look; /* the effort that proved the whole change: later comparisons start there, as a part is harder */
} Search;

size_t widest_gap_middle(const bool *visited, size_t from, size_t to)
{
    size_t middle = to, widest = 0;
    for (size_t at = from, width = 0; at < to; at++) {
        width = visited[at] ? 0 : width + 1;
        if (width > 0 && width >= widest) {
            widest = width;
            middle = at - width / 2;
        }
    }
    return middle;
}

static bool measure(Search *search, Bracket pair, int look, Estimate *ratio)
{
    const Bisection *bisection = search->bisection;
    ProbeOutcome outcome =
        search->stopped ? PROBE_STOP : bisection->probe(bisection->context, pair.from, pair.to, 1 << look, ratio);
    search->stopped = outcome == PROBE_STOP;
    return outcome == PROBE_MEASURED;
}

/* The log of a ratio in units of `unit`, which may be negative. A bound that is not known stays NAN. */
static Estimate share_of(Estimate ratio, double unit)
{
    Estimate share = {log(ratio.value) / unit, log(ratio.low) / unit, log(ratio.high) / unit};
    return unit > 0 ? share : (Estimate){share.value, share.high, share.low};
}

static BisectionVerdict compare_ends(Search *search)
{
    Estimate *whole = &search->outcome.whole;
    for (int look = 0, proofs = 0; look < MOST_LOOKS + (proofs > 0); look++) {
        if (!measure(search, (Bracket){0, search->outcome.to}, MIN(look, MOST_LOOKS - 1), whole))
            return BISECTION_STOPPED;
        double smallest = smallest_change(0, search->bisection->unit ? search->bisection->unit : "ns");
        Estimate change = share_of(*whole, search->bisection->direction * log1p(smallest));
        if (change.high < 1)
            return BISECTION_NO_CHANGE;
        if (!(change.low > 0 && change.value >= 1))
            continue;
        if (++proofs == LOOKS_TO_PROVE_CHANGE)
            return BISECTION_RANGE;
        search->first_look = MIN(look, MOST_LOOKS - 2);
    }
    return BISECTION_INCONCLUSIVE;
}

static Place place_commit(Search *search, size_t commit)
{
    for (int look = search->first_look; look < MOST_LOOKS; look++) {
        Estimate ratio;
        if (!measure(search, (Bracket){0, commit}, look, &ratio))
            return PLACE_UNUSABLE;
        Estimate share = share_of(ratio, log(search->outcome.whole.value));
        if (share.value >= DIVIDING_SHARE && share.low > CHANGED_AT_LEAST)
            return PLACE_CHANGED;
        if (share.value < DIVIDING_SHARE && share.high < UNCHANGED_AT_MOST)
            return PLACE_UNCHANGED;
    }
    return PLACE_UNDECIDED;
}

/* Adds ever narrower brackets to the list, whose last one it starts from. */
static void narrow(Search *search, GArray *brackets)
{
    g_autofree bool *visited = g_memdup2(search->unusable, search->bisection->count * sizeof *visited);
    Bracket bracket = g_array_index(brackets, Bracket, brackets->len - 1);
    for (int undecided = 0; undecided < MOST_UNDECIDED && !search->stopped;) {
        size_t commit = widest_gap_middle(visited, bracket.from + 1, bracket.to);
        if (commit == bracket.to)
            return;
        Place place = place_commit(search, commit);
        visited[commit] = true;
        search->unusable[commit] = place == PLACE_UNUSABLE;
        undecided += place == PLACE_UNDECIDED;
        if (place == PLACE_CHANGED || place == PLACE_UNCHANGED) {
            *(place == PLACE_CHANGED ? &bracket.to : &bracket.from) = commit;
            g_array_append_val(brackets, bracket);
        }
    }
}

/* Makes the bracket the answer so far, if a fair part of the change shows across it. */
static bool prove(Search *search, Bracket bracket)
{
    for (int look = MAX(search->first_look, 1); look < MOST_LOOKS; look++) {
        Estimate ratio;
        if (!measure(search, bracket, look, &ratio))
            return false;
        Estimate share = share_of(ratio, log(search->outcome.whole.value));
        if (share.high < SMALLEST_STEP_SHARE)
            return false;
        if (share.low > 0 && share.value >= SMALLEST_STEP_SHARE) {
            search->outcome =
                (BisectionOutcome){BISECTION_RANGE, bracket.from, bracket.to, ratio, search->outcome.whole};
            return true;
        }
    }
    return false;
}

/* Leaves the narrowest bracket that can be proved as the answer, and tells whether the search had reached no further.
 */
static bool search_once(Search *search)
{
    g_autoptr(GArray) brackets = g_array_new(false, false, sizeof(Bracket));
    g_array_append_vals(brackets, &(Bracket){search->outcome.from, search->outcome.to}, 1);
    narrow(search, brackets);
    guint kept = brackets->len - 1;
    while (kept > 0 && !prove(search, g_array_index(brackets, Bracket, kept)))
        kept--;
    return kept == brackets->len - 1;
}

BisectionOutcome bisection_run(const Bisection *bisection)
{
    g_autofree bool *unusable = g_new0(bool, bisection->count);
    Search search = {.bisection = bisection, .outcome = {.to = bisection->count - 1}, .unusable = unusable};
    BisectionOutcome *outcome = &search.outcome;
    outcome->verdict = compare_ends(&search);
    outcome->step = outcome->whole;
    if (outcome->verdict != BISECTION_RANGE)
        return *outcome;
    for (int round = 0; round < SEARCHES && !search_once(&search); round++)
        search.first_look = MIN(search.first_look + 1, MOST_LOOKS - 1);
    if (search.stopped)
        outcome->verdict = BISECTION_STOPPED;
    else if (outcome->to == outcome->from + 1)
        outcome->verdict = BISECTION_COMMIT;
    return *outcome;
}
