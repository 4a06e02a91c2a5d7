/* Analyses one series on one branch, window by window from the newest that has changed back to the oldest. */
#include "analysis/changes/alerting.h"
#include "store/history/analysis_queue.h"
#include "store/history/branches.h"

/* A window decides nothing within MARGIN points of a cut edge. The next one ends at its point OVERLAP, so that the
 * parts they decide share a few points and no step falls between them. */
#define MARGIN 64
#define OVERLAP (2 * MARGIN + 16)
#define INFLUENCE 48 /* how many points away a new point may still alter a step */
#define UNTRACKED_POINTS 32

static Place end_of_first_window(Db *db, const Work *work)
{
    size_t beyond = MARGIN + INFLUENCE;
    if (work->high == INT64_MAX)
        return PLACE_LAST;
    g_autoptr(Points) later = points_after(db, work->track, PLACE_AFTER(work->high), beyond + 1);
    return later->count > beyond ? later->items[beyond].place : PLACE_LAST;
}

static int64_t count_arrivals(const Subject *subject, const Points *points, size_t from)
{
    int64_t count = 0;
    for (size_t i = from; i < points->count; i++)
        count += subject_is_arrival(subject, &points->items[i]);
    return count;
}

/* Whether something changed so early in a window that older points need another look. Counting arrivals bounds the
 * work where thousands of runs share one commit. */
static bool reaches_further(const Subject *subject, const Window *window, int64_t arrivals_left)
{
    size_t edge = MARGIN + INFLUENCE;
    if (window->at_start || window->points->items[edge - 1].place.position < subject->work.low)
        return false;
    return subject->work.rewritten || arrivals_left > count_arrivals(subject, window->points, edge);
}

static void analyse_tracked(Db *db, Subject *subject, const GPtrArray *budgets)
{
    Place end = end_of_first_window(db, &subject->work);
    if (end.position != INT64_MAX) {
        g_auto(Window) newest;
        window_load(db, subject->work.track, PLACE_LAST, STEPS_WINDOW, &newest);
        window_reconcile(db, subject, &newest, MARGIN);
        subject_stand(db, subject, &newest, budgets);
    }
    for (int64_t arrivals_left = subject->work.arrivals;;) {
        g_auto(Window) window;
        window_load(db, subject->work.track, end, STEPS_WINDOW, &window);
        window_reconcile(db, subject, &window, MARGIN);
        if (window.at_end)
            subject_stand(db, subject, &window, budgets);
        if (!reaches_further(subject, &window, arrivals_left))
            break;
        arrivals_left -= count_arrivals(subject, window.points, OVERLAP);
        end = window.points->items[OVERLAP].place;
    }
}

Subject *subject_analyse(Db *db, const Project *project, const Work *work, const GPtrArray *budgets)
{
    Subject *subject = g_new(Subject, 1);
    *subject = (Subject){.work = *work,
                         .project = project,
                         .series = series_load(db, project->id, work->track.series),
                         .branch = branch_name(db, project->id, work->track.branch)};
    if (!subject->series || !subject->branch || subject->series->id != work->track.series)
        return subject;
    subject->tracked = branch_is_tracked(subject->branch, project->default_branch, project->tracked_branches);
    subject->setting = benchmark_setting_find(db, project->id, subject->series->benchmark);
    subject->changes = changes_of_track(db, work->track);
    if (subject->tracked) {
        analyse_tracked(db, subject, budgets);
    } else {
        g_auto(Window) window;
        window_load(db, work->track, PLACE_LAST, UNTRACKED_POINTS, &window);
        subject_stand(db, subject, &window, budgets);
    }
    subject_review_changes(subject);
    return subject;
}

static void save_changes(Db *db, const Subject *subject)
{
    for (guint i = 0; i < subject->changes->len; i++) {
        const Change *change = subject->changes->pdata[i];
        if (!change->altered)
            continue;
        Change stored = change_save(db, subject->work.track, subject->series, change);
        if (change->to_tell) {
            g_autoptr(Alert) alert = alert_of_change(subject, change, stored.id, stored.group);
            alert_add(db, subject->project->id, alert);
        }
    }
}

void subject_save(Db *db, const Subject *subject)
{
    Track track = subject->work.track;
    /* Asked only now, since one batch may hold several of a family. */
    bool tell_failure = subject->failure && !family_failure_is_told(db, track, subject->series);
    bool tell_budget = subject->missed_budget && !family_budget_is_told(db, track, subject->series);
    standing_save(db, track, subject->standing);
    if (subject->changes) {
        save_changes(db, subject);
    } else {
        int64_t heir = subject->series && subject->branch ? subject->series->id : 0;
        changes_hand_over(db, track, heir);
        if (heir)
            stale_add_series(db, track.project, &heir, 1);
    }
    if (tell_failure)
        alert_add(db, track.project, subject->failure);
    if (tell_budget)
        alert_add(db, track.project, subject->missed_budget);
}

void subject_free(Subject *subject)
{
    g_free(subject->series);
    g_free(subject->branch);
    g_clear_pointer(&subject->changes, g_ptr_array_unref);
    standing_free(subject->standing);
    g_clear_pointer(&subject->failure, alert_free);
    g_clear_pointer(&subject->missed_budget, alert_free);
    g_free(subject);
}
