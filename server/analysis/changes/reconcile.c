/* Makes stored changes agree with the steps that a window shows now. A change keeps its id, and so its triage and the
 * fact that it was announced, while new points and backfills move it or alter its size. */
#include "analysis/changes/reconcile.h"
#include "analysis/changes/alerting.h"
#include "analysis/changes/markers.h"
#include "stats/gate.h"
#include "store/history/commits.h"
#include <math.h>

#define SAME_PLACE 5 /* points by which a step may move and remain the same change */
#define PICTURE_REACH 16
#define LIMIT_UNMEASURED 1000
#define YOUNG_CAUTION 8.0 /* that a brand-new step must also pass with; it falls with each point */
#define SETTLED_CAUTION 2.0
#define SETTLED_POINTS 48
#define PLAIN_STEP 10.0 /* times the noise */
#define SMALL_STEP 0.10 /* hosts have spells of this size, so such a step must last before it is announced */
#define SMALL_STEP_POINTS 8
#define UNDONE_SHARE 0.25 /* of a regression, that may remain when it counts as fixed */

typedef struct {
    Db *db;
    SeriesAnalysis *analysis;
    Window *window;
    size_t owned_from, owned_to;
    GHashTable *matched; /* the Changes that a step has claimed */
} Reconciler;

static long index_of_result(const Window *window, int64_t result)
{
    for (size_t i = 0; i < window->n; i++)
        if (window->usable[i]->place.result == result)
            return (long)i;
    return -1;
}

/* Where a change stands among the usable points, even if its own has moved or gone; -1 outside the window. */
static long index_of_change(const Window *window, const Change *change)
{
    long at = index_of_result(window, change->place.result);
    if (at >= 0)
        return at;
    at = 0;
    while (at < (long)window->n && place_precedes(window->usable[at]->place, change->place))
        at++;
    return (at == 0 && !window->at_start) || (at == (long)window->n && !window->at_end) ? -1 : at;
}

/* How many points lie between a step and the range in which a change was last known to be; LONG_MAX if unlike. */
static long distance_to(const Window *window, const Change *change, const Step *step)
{
    long last = index_of_change(window, change), at = (long)step->at;
    if (last < 0 || (change->after > change->before) != (step->after > step->before))
        return LONG_MAX;
    long previous = index_of_result(window, change->previous_result);
    long first = previous >= 0 && previous < last ? previous + 1 : last;
    return at > last ? at - last : MAX(first - at, 0);
}

/* The stored change that stands for a step, among those that no other step has claimed. */
static Change *find_match(const Reconciler *r, Statistic statistic, const Step *step, bool any_statistic)
{
    Change *best = NULL;
    long best_distance = LONG_MAX;
    for (guint i = 0; i < r->analysis->changes->len; i++) {
        Change *change = r->analysis->changes->pdata[i];
        if (g_hash_table_contains(r->matched, change) || (!any_statistic && change->statistic != statistic))
            continue;
        long distance = distance_to(r->window, change, step);
        if (distance <= SAME_PLACE && distance < best_distance && !(best && best->triaged && !change->triaged)) {
            best = change;
            best_distance = distance;
        }
    }
    return best;
}

static int64_t count_unmeasured(Db *db, int64_t project, const char *commit, const char *previous)
{
    if (!commit || !previous)
        return -1;
    if (g_str_equal(commit, previous))
        return 0;
    for (int64_t limit = 1; limit <= LIMIT_UNMEASURED; limit *= 10) {
        g_auto(GStrv) ancestors = commit_ancestors(db, project, commit, limit);
        int64_t count = 0;
        for (; ancestors && ancestors[count]; count++)
            if (g_str_equal(ancestors[count], previous))
                return count;
        if (count < limit)
            break;
    }
    return -1;
}

static void replace(char **text, char *with)
{
    g_free(*text);
    *text = with;
}

static void place_change(const Reconciler *r, Change *change, size_t at)
{
    const Window *window = r->window;
    int64_t project = r->analysis->project->id;
    Point *first = window->usable[at], *previous = window->usable[at - 1];
    bool moved = change->place.result != first->place.result || change->previous_result != previous->place.result;
    change->place = first->place;
    change->previous_result = previous->place.result;
    change->near_low = window->usable[at > 1 ? at - 2 : 0]->place.position;
    change->near_high = window->usable[MIN(at + 1, window->n - 1)]->place.position;
    if (moved) {
        replace(&change->commit, g_strdup(window_detail(r->db, project, window, first)->commit));
        replace(&change->previous_commit, g_strdup(window_detail(r->db, project, window, previous)->commit));
        g_autoptr(cJSON) differences = points_differences(r->db, project, previous, first);
        replace(&change->differences, json_print(differences));
        change->announced |= first->imported;
    }
    if (moved || change->unmeasured < 0)
        change->unmeasured = count_unmeasured(r->db, project, change->commit, change->previous_commit);
}

static char *draw_picture(const Window *window, Statistic statistic, size_t at)
{
    const double *values = window->values[statistic];
    size_t from = at > PICTURE_REACH ? at - PICTURE_REACH : 0, to = MIN(at + PICTURE_REACH, window->n);
    int64_t shown_before = 0;
    for (size_t i = from; i < at; i++)
        shown_before += !isnan(values[i]);
    JsonWriter out = {0};
    json_begin_object(&out, NULL);
    picture_encode(&out, "values", values + from, to - from);
    json_int(&out, "at", shown_before);
    json_end_object(&out);
    return json_finish(&out);
}

/* Describes a step in `change`, or with NULL in a new one. */
static Change *record(Reconciler *r, Change *change, Statistic statistic, const Step *step)
{
    if (!change)
        g_ptr_array_add(r->analysis->changes, change = g_new0(Change, 1));
    g_hash_table_add(r->matched, change);
    place_change(r, change, step->at);
    change->statistic = statistic;
    change->before = step->before;
    change->after = step->after;
    replace(&change->picture, draw_picture(r->window, statistic, step->at));
    change->altered = true;
    return change;
}

static void find_shifts(const Reconciler *r, size_t from, size_t to, double caution, Steps found[STATISTIC_COUNT])
{
    Percentiles history = {.n = to - from};
    for (int statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        history.values[statistic] = r->window->values[statistic] + from;
    shifts_find(&history, analysis_smallest(r->analysis), caution, found);
    for (Steps *steps = found; steps < found + STATISTIC_COUNT; steps++) {
        size_t kept = 0;
        for (const Step *step = steps->steps; step < steps->steps + steps->count; step++)
            if (!window_within_one_tick(r->window, r->analysis->series->unit, from + step->at, step->before,
                                        step->after))
                steps->steps[kept++] = *step;
        steps->count = kept;
    }
}

/* Whether a step is far beyond the noise before it. The search for steps cannot say so: it allows that any point may be
 * a spike, however large, and so is hardly surer of a huge step than of a large one. */
static bool is_plain(const Window *window, Statistic statistic, const Step *step, size_t from)
{
    double logs[STEPS_WINDOW];
    size_t count = 0;
    for (size_t i = from; i < step->at; i++)
        if (window->values[statistic][i] > 0)
            logs[count++] = log(window->values[statistic][i]);
    return fabs(log(step->after / step->before)) > PLAIN_STEP * window_noise(logs, count);
}

/* Every new point is another chance for noise to look like a step, and an alert cannot be taken back. So the younger a
 * step, the surer it has to be. */
static bool is_worth_announcing(const Reconciler *r, Statistic statistic, const Step *step, size_t from, size_t to)
{
    size_t age = to - step->at;
    if (age < SMALL_STEP_POINTS && !levels_differ(step->before, step->after, SMALL_STEP))
        return false;
    if (is_plain(r->window, statistic, step, from))
        return true;
    double youth = fmax(1 - (double)age / SETTLED_POINTS, 0);
    double caution = SETTLED_CAUTION + (YOUNG_CAUTION - SETTLED_CAUTION) * youth;
    Steps sure[STATISTIC_COUNT];
    find_shifts(r, from, to, caution, sure);
    for (size_t i = 0; i < sure[statistic].count; i++)
        if (labs((long)(from + sure[statistic].steps[i].at) - (long)step->at) <= SAME_PLACE)
            return true;
    return false;
}

static void confirm(Reconciler *r, Change *change, Statistic statistic, const Step *step, size_t from, size_t to)
{
    change = record(r, change, statistic, step);
    change->visible = true;
    if (!series_may_announce(r->analysis->series, r->analysis->setting.muted))
        change->announced = true;
    if (!change->announced && r->analysis->work.first_run && is_worth_announcing(r, statistic, step, from, to))
        change->announced = change->to_announce = true;
}

/* Finds the steps among points of one sample kind. Each first claims a change of its own statistic. */
static void reconcile_stretch(Reconciler *r, size_t from, size_t to)
{
    Steps found[STATISTIC_COUNT];
    find_shifts(r, from, to, 0, found);
    r->window->last_kind_steps = found[STATISTIC_P50];
    bool done[STATISTIC_COUNT][STEPS_MOST] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (int statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
            for (size_t i = 0; i < found[statistic].count; i++) {
                Step step = found[statistic].steps[i];
                step.at += from;
                Change *change = done[statistic][i] ? NULL : find_match(r, statistic, &step, pass == 1);
                if (done[statistic][i] || (!change && pass == 0))
                    continue;
                done[statistic][i] = true;
                if (step.at >= r->owned_from && step.at < r->owned_to)
                    confirm(r, change, statistic, &step, from, to);
                else if (change)
                    g_hash_table_add(r->matched, change);
            }
        }
    }
}

static void withdraw_unmatched(const Reconciler *r)
{
    for (guint i = 0; i < r->analysis->changes->len; i++) {
        Change *change = r->analysis->changes->pdata[i];
        if (!change->visible || change->triaged || g_hash_table_contains(r->matched, change))
            continue;
        long at = index_of_change(r->window, change);
        if (at >= (long)r->owned_from && (at < (long)r->owned_to || r->window->at_end)) {
            change->announced &= !change->to_announce;
            change->visible = change->to_announce = false;
            change->altered = true;
        }
    }
}

/* Whether one statistic of the point at `at` is worse than those before it beyond doubt; if so, as a step. */
static bool is_beyond_doubt(const Reconciler *r, Statistic statistic, size_t at, Step *step)
{
    const double *values = r->window->values[statistic];
    double known[STEPS_WINDOW];
    size_t count = 0;
    for (size_t i = r->window->last_kind_from; i <= at; i++)
        if (!isnan(values[i]))
            known[count++] = values[i];
    if (isnan(values[at]) || count < 2)
        return false;
    const Series *series = r->analysis->series;
    GateOutcome outcome = gate_judge_newest(known, count,
                                            (GateFigure){.is_tail = statistic != STATISTIC_P50,
                                                         .is_time = is_time(series->unit),
                                                         .higher_is_better = series->better == BETTER_HIGHER,
                                                         .smallest = r->analysis->setting.smallest_change});
    *step = (Step){at, outcome.base, values[at]};
    return outcome.verdict == VERDICT_REGRESSED &&
           !window_within_one_tick(r->window, series->unit, at, step->before, step->after);
}

static bool is_known(const Reconciler *r, const Step *step)
{
    for (guint i = 0; i < r->analysis->changes->len; i++) {
        const Change *change = r->analysis->changes->pdata[i];
        if (change->announced && distance_to(r->window, change, step) <= SAME_PLACE)
            return true;
    }
    return false;
}

/* Tells of the newest point at once if it is beyond doubt. The change stays hidden until a step claims it. */
static void announce_early(Reconciler *r)
{
    size_t newest = r->window->n - 1;
    if (!analysis_is_arrival(r->analysis, r->window->usable[newest]))
        return;
    Step step, earlier;
    Statistic statistic = STATISTIC_P50;
    if (!is_beyond_doubt(r, statistic, newest, &step) && !is_beyond_doubt(r, statistic = STATISTIC_P99, newest, &step))
        return;
    if (is_beyond_doubt(r, statistic, newest - 1, &earlier))
        step = earlier;
    if (is_known(r, &step))
        return;
    g_hash_table_remove_all(r->matched);
    Change *change = find_match(r, statistic, &step, true);
    if (!change || !change->visible)
        change = record(r, change, statistic, &step);
    change->to_announce = !change->announced;
    change->announced = change->altered = true;
}

void window_reconcile(Db *db, SeriesAnalysis *analysis, Window *window, size_t margin)
{
    g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
    Reconciler r = {.db = db, .analysis = analysis, .window = window, .matched = matched};
    for (size_t i = 0; i < window->n; i++) {
        size_t among_all = window->usable[i] - window->points->items;
        r.owned_from += !window->at_start && among_all < margin;
        r.owned_to += window->at_end || among_all + margin < window->points->count;
    }
    for (size_t from = 0, to; from < window->n; from = to) {
        to = window_kind_end(window, from);
        reconcile_stretch(&r, from, to);
    }
    withdraw_unmatched(&r);
    if (window->at_end && window->n > 0 && series_may_announce(analysis->series, analysis->setting.muted))
        announce_early(&r);
}

static int by_place(const void *one, const void *other)
{
    Place a = (*(Change *const *)one)->place, b = (*(Change *const *)other)->place;
    return place_precedes(b, a) - place_precedes(a, b);
}

static bool undoes(const Series *series, const Change *later, const Change *regression)
{
    double tolerated = regression->before + UNDONE_SHARE * (regression->after - regression->before);
    return later->visible && later->statistic == regression->statistic &&
           !is_regression(series, later->before, later->after) && !is_regression(series, tolerated, later->after);
}

void review_changes(SeriesAnalysis *analysis)
{
    GPtrArray *changes = analysis->changes;
    g_ptr_array_sort(changes, by_place);
    for (guint i = 0; i < changes->len; i++) {
        Change *change = changes->pdata[i];
        if (!change->visible)
            continue;
        bool came_back = false;
        if (is_regression(analysis->series, change->before, change->after))
            for (guint later = i + 1; later < changes->len && !came_back; later++)
                came_back = undoes(analysis->series, changes->pdata[later], change);
        change->altered |= change->came_back != came_back;
        change->came_back = came_back;
        if (analysis->status && g_strcmp0(change->state, "dismissed") != 0) {
            analysis->status->step_before = change->before;
            analysis->status->step_after = change->after;
        }
    }
}
