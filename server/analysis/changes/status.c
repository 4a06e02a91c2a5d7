/* Sums up how a series stands from its newest points: noise, creep, rhythm, failure and budget. */
#include "analysis/budget_check.h"
#include "analysis/changes/alerting.h"
#include "core/json/fields.h"
#include "stats/creep.h"
#include "stats/noise.h"
#include <math.h>

#define SPARK_POINTS 24
#define NOISE_POINTS 32
#define NOISE_FEWEST 4

#define RHYTHM_GAPS 20
#define RHYTHM_FEWEST_GAPS 3
#define PATIENCE 1.5 /* times a long gap between results */
#define SCHEDULE_SHORTEST_MS (10 * 60 * 1000)
#define SCHEDULE_SPREAD 1.25 /* the most by which the quartiles of a schedule's gaps differ */
#define SCHEDULE_MISSES 3
#define SCHEDULE_ANCIENT 30 /* gaps: a history that ended so long before it was posted is not awaited */

static void describe_spread(Standing *standing, const Window *window)
{
    const double *values = window->values[STATISTIC_P50];
    size_t count = MIN(window->n, SPARK_POINTS);
    JsonWriter spark = {0};
    picture_encode(&spark, NULL, values + window->n - count, count);
    standing->spark = json_finish(&spark);

    count = MIN(window->n - window->last_kind_from, NOISE_POINTS);
    if (count >= NOISE_FEWEST) {
        double logs[NOISE_POINTS];
        window_to_logs(values + window->n - count, count, logs);
        standing->noise = window_noise(logs, count);
    }
}

static void describe_creep(Db *db, const Subject *subject, const Window *window)
{
    size_t from = window->last_kind_from, count = window->n - from;
    Creep creep;
    if (!creep_find(window->values[STATISTIC_P50] + from, count, &window->last_kind_steps,
                    MAX(CREEP_SMALLEST, subject_smallest(subject)), &creep) ||
        !is_regression(subject->series, 1, creep.ratio))
        return;
    const Point *first = window_detail(db, subject->project->id, window, window->usable[from + creep.since]);
    subject->standing->creep_ratio = creep.ratio;
    subject->standing->creep_commit = g_strdup(first->commit);
    subject->standing->creep_points = (int64_t)(count - creep.since);
}

static void describe_rhythm(Standing *standing, const Points *points, const Standing *earlier)
{
    double gaps[RHYTHM_GAPS];
    size_t count = 0;
    for (size_t i = points->count - 1; i > 0 && count < RHYTHM_GAPS; i--)
        gaps[count++] = (double)llabs(points->items[i].place.time - points->items[i - 1].place.time);
    if (count < RHYTHM_FEWEST_GAPS)
        return;
    sort_values(gaps, count);
    double usual = quantile_sorted(gaps, count, 0.5), longer = quantile_sorted(gaps, count, 0.9);
    standing->patience = MAX((int64_t)(PATIENCE * longer), 1);

    bool regular = usual >= SCHEDULE_SHORTEST_MS &&
                   quantile_sorted(gaps, count, 0.75) <= SCHEDULE_SPREAD * quantile_sorted(gaps, count, 0.25);
    bool awaited = (double)(time_now() - standing->place.time) < SCHEDULE_ANCIENT * usual ||
                   (earlier && earlier->due && earlier->place.result == standing->place.result);
    if (regular && awaited && !standing->imported)
        standing->due = standing->place.time + MAX((int64_t)(SCHEDULE_MISSES * usual), standing->patience);
}

static void describe_failure(Db *db, Subject *subject, const Point *newest, bool tell)
{
    g_autoptr(Result) result = result_load(db, subject->project->id, newest->place.result, NULL, NULL);
    subject->standing->error = g_strdup(result && result->error ? result->error : "");
    if (tell)
        subject->failure = alert_of_failure(subject, newest);
}

static void describe_budget(Db *db, Subject *subject, const Point *newest, const GPtrArray *budgets, bool tell)
{
    Standing *standing = subject->standing;
    BudgetCheck check = budget_check_point(db, subject->project->id, budgets, subject->series, newest);
    if (!budget_check_is(&check, BUDGET_MISSED)) {
        standing->budget_told &= budget_check_is(&check, BUDGET_UNPROVEN);
        return;
    }
    JsonWriter out = {0};
    budget_check_encode(&out, NULL, &check);
    standing->missed_budget = json_finish(&out);
    if (tell && !standing->budget_told) {
        subject->missed_budget = alert_of_budget(subject, newest, &check);
        standing->budget_told = true;
    }
}

void subject_stand(Db *db, Subject *subject, const Window *window, const GPtrArray *budgets)
{
    const Points *points = window->points;
    if (points->count == 0)
        return;
    const Point *newest = window_detail(db, subject->project->id, window, &points->items[points->count - 1]);
    g_autoptr(Standing) earlier = standing_load(db, subject->work.track);
    Standing *standing = subject->standing = g_new(Standing, 1);
    *standing = (Standing){.place = newest->place,
                           .digest = newest->digest,
                           .noise = NAN,
                           .step_before = NAN,
                           .step_after = NAN,
                           .creep_ratio = NAN,
                           .imported = newest->imported,
                           .budget_told = earlier && earlier->budget_told};
    describe_spread(standing, window);
    if (subject->tracked) {
        describe_creep(db, subject, window);
        describe_rhythm(standing, points, earlier);
    }
    bool tell = subject->tracked && !newest->imported && series_may_tell(subject->series, subject->setting.muted);
    if (newest->digest.failed)
        describe_failure(db, subject, newest, tell && !(earlier && earlier->error && !earlier->imported));
    else
        describe_budget(db, subject, newest, budgets, tell);
}
