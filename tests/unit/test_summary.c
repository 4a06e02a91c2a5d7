/* Sorting, percentiles, their intervals, doubts and budgets. */
#include "core/stats/budget.h"
#include "core/stats/doubts.h"
#include "core/stats/summarise.h"
#include "draw.h"
#include <float.h>
#include <stdlib.h>

#define MOST 1000

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double awkward_value(GRand *random, int shape, size_t i)
{
    static const double extremes[] = {0.0, -0.0, DBL_MAX, -DBL_MAX, DBL_MIN, 5e-324, 1};
    switch (shape) {
    case 0:
        return round(1e6 * draw_factor(random, 0.05));
    case 1:
        return draw_normal(random);
    case 2:
        return g_rand_int_range(random, 0, 3);
    case 3:
        return 1 + ldexp(draw_uniform(random), -g_rand_int_range(random, 0, 52));
    case 4:
        return extremes[g_rand_int_range(random, 0, G_N_ELEMENTS(extremes))];
    default:
        return i == 0 ? 1e300 : 1e6 - (double)i;
    }
}

static void test_sort_matches_qsort(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int shape = 0; shape < 6; shape++) {
        for (size_t n = 1; n < 20000; n += 1 + n / 2) {
            g_autofree double *values = g_new(double, n), *copy = g_new(double, n), *expected = g_new(double, n);
            for (size_t i = 0; i < n; i++)
                expected[i] = values[i] = awkward_value(random, shape, i);
            qsort(expected, n, sizeof *expected, by_value);
            sort_into(copy, values, n);
            sort_values(values, n);
            for (size_t i = 0; i < n; i++)
                g_assert_true(values[i] == expected[i] && copy[i] == expected[i]);
            g_assert_true(isfinite(quantile_sorted(values, n, 0.37)));
        }
    }
}

static void test_quantile_values(void)
{
    const double values[] = {1000003, 1000010, 1000021, 1000150};
    g_assert_cmpfloat(quantile_sorted(values, 4, 0.5), ==, 1000015.5);
    g_assert_cmpfloat(quantile_sorted(values, 4, 0.95), ==, 1000130.65);
    g_assert_cmpfloat(quantile_sorted(values, 4, 99.9 / 100), ==, 1000149.613);
    g_assert_cmpfloat(quantile_sorted(values, 4, 1), ==, 1000150);
    g_assert_cmpfloat(quantile_sorted(values, 1, 0.99), ==, 1000003);
}

/* The ranks are those of the binomial distribution's tables. */
static void test_interval_ranks(void)
{
    double ranks[MOST];
    for (size_t i = 0; i < MOST; i++)
        ranks[i] = i + 1;
    Estimate median = quantile_estimate(ranks, 100, 0.5), tail = quantile_estimate(ranks, 1000, 0.99);
    g_assert_true(median.low == 40 && median.high == 61);
    g_assert_true(tail.low == 983 && tail.high == 997);
    g_assert_true(isnan(quantile_estimate(ranks, 5, 0.5).low));
    g_assert_cmpfloat(quantile_estimate(ranks, 6, 0.5).high, ==, 6);
    g_assert_true(isnan(quantile_estimate(ranks, 367, 0.99).high));
    g_assert_cmpfloat(quantile_estimate(ranks, 368, 0.99).high, ==, 368);
    g_assert_cmpuint(quantile_samples_needed(0.99), ==, 368);
}

static void test_intervals_cover(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int covered[2] = {0}, runs = 1000;
    for (int run = 0; run < runs; run++) {
        double samples[500], sorted[500];
        for (size_t i = 0; i < 500; i++)
            samples[i] = -log(draw_uniform(random));
        Summary summary = summary_of_samples(samples, 500, SAMPLE_CALL, NULL, sorted);
        covered[0] += summary.p50.low <= log(2) && log(2) <= summary.p50.high;
        covered[1] += summary.p99.low <= log(100) && log(100) <= summary.p99.high;
    }
    g_assert_cmpint(covered[0], >=, 940);
    g_assert_cmpint(covered[1], >=, 940);
}

typedef enum { NORMAL, SKEWED, HEAVY, WARMING, DRIFTING, SLOW_START, STREAKY, BIMODAL, TICKING, CONSTANT } Shape;

static void fill(GRand *random, Shape shape, double *samples, size_t n)
{
    double wander = 0;
    for (size_t i = 0; i < n; i++) {
        double noise = 1 + 0.05 * draw_normal(random), chance = draw_uniform(random);
        wander = 0.8 * wander + noise - 1;
        double by_shape[] = {
            [NORMAL] = noise,
            [SKEWED] = -log(chance),
            [HEAVY] = 1 / chance,
            [WARMING] = noise * (1 + 0.3 * fmax(0, 1 - i / 100.0)),
            [DRIFTING] = noise * (1 + 0.2 * i / n),
            [SLOW_START] = noise * (i < 15 ? 2 : 1),
            [STREAKY] = 1 + wander,
            [BIMODAL] = noise * (chance < 0.3 ? 1.6 : 1),
            [TICKING] = round(10 * noise) / 10,
            [CONSTANT] = 1,
        };
        samples[i] = round(1e6 * by_shape[shape]);
    }
}

/* Of 200 runs, the percentage that carry one of the `doubts`. */
static double doubt_rate(Shape shape, size_t n, unsigned doubts)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int count = 0;
    for (int run = 0; run < 200; run++) {
        double samples[MOST], sorted[MOST];
        fill(random, shape, samples, n);
        count += (summary_of_samples(samples, n, SAMPLE_CALL, NULL, sorted).doubts & doubts) != 0;
    }
    return count / 2.0;
}

static void test_clean_runs_carry_no_doubt(void)
{
    for (Shape shape = NORMAL; shape <= HEAVY; shape++)
        g_assert_cmpfloat(doubt_rate(shape, 1000, ~0U), <=, 3);
    g_assert_cmpfloat(doubt_rate(CONSTANT, 400, ~0U), ==, 0);
}

static void test_faults_are_doubted(void)
{
    g_assert_cmpfloat(doubt_rate(WARMING, 200, DOUBT_NOT_STEADY), >=, 95);
    g_assert_cmpfloat(doubt_rate(DRIFTING, 200, DOUBT_NOT_STEADY), >=, 95);
    g_assert_cmpfloat(doubt_rate(SLOW_START, 1000, DOUBT_NOT_STEADY), >=, 95);
    g_assert_cmpfloat(doubt_rate(STREAKY, 200, DOUBT_CORRELATED), >=, 95);
    g_assert_cmpfloat(doubt_rate(BIMODAL, 200, DOUBT_TWO_MODES), >=, 95);
    g_assert_cmpfloat(doubt_rate(TICKING, 200, DOUBT_COARSE_CLOCK), >=, 95);
    g_assert_cmpfloat(doubt_rate(TICKING, 200, DOUBT_TWO_MODES), ==, 0);
}

static unsigned doubts_under(Conditions conditions, size_t n, SampleKind kind)
{
    double samples[MOST], sorted[MOST];
    for (size_t i = 0; i < n; i++)
        samples[i] = 1000;
    return summary_of_samples(samples, n, kind, &conditions, sorted).doubts;
}

static void test_counts_and_conditions(void)
{
    Conditions none = {0};
    g_assert_cmpuint(doubts_under(none, 99, SAMPLE_CALL), ==, DOUBT_FEW_SAMPLES | DOUBT_TAIL_UNBOUNDED);
    g_assert_cmpuint(doubts_under(none, 100, SAMPLE_CALL), ==, DOUBT_TAIL_UNBOUNDED);
    g_assert_cmpuint(doubts_under(none, 400, SAMPLE_BATCH_MEAN), ==, DOUBT_BATCH_MEANS);
    g_assert_cmpuint(doubts_under((Conditions){1, 4}, 400, SAMPLE_CALL), ==, DOUBT_EXTRA_THREADS);
    g_assert_cmpuint(doubts_under((Conditions){1, 0, 1.9}, 400, SAMPLE_CALL), ==, DOUBT_EXTRA_THREADS);
    g_assert_cmpuint(doubts_under((Conditions){0, 4, 3.9}, 400, SAMPLE_CALL), ==, 0);
    g_assert_cmpuint(doubts_under((Conditions){.steal = 0.2}, 400, SAMPLE_CALL), ==, DOUBT_BUSY_MACHINE);
    g_assert_cmpuint(doubts_under((Conditions){.clock_step_ns = 500}, 400, SAMPLE_CALL), ==, DOUBT_COARSE_CLOCK);
    g_assert_cmpuint(summary_of_value(3).doubts, ==, 0);
}

static void test_clock_steps_are_not_modes(void)
{
    double samples[200], sorted[200];
    for (size_t i = 0; i < 200; i++)
        samples[i] = 130 + 10 * (i % 3) + (i % 50 == 0);
    Summary summary = summary_of_samples(samples, 200, SAMPLE_CALL, &(Conditions){.clock_step_ns = 10}, sorted);
    g_assert_false(summary.doubts & DOUBT_TWO_MODES);
}

/* As in another tool's file, which does not say what its clock was. */
static void test_rounded_ticks_of_an_unknown_clock_are_not_modes(void)
{
    double samples[200], sorted[200];
    for (size_t i = 0; i < 200; i++)
        samples[i] = 125 + floor(41.67 * (i % 3 == 0) + 0.5 * (i % 5 == 0));
    g_assert_cmpuint(summary_of_samples(samples, 200, SAMPLE_CALL, NULL, sorted).doubts, ==,
                     DOUBT_TAIL_UNBOUNDED | DOUBT_COARSE_CLOCK);
    for (size_t i = 0; i < 200; i++)
        samples[i] = 125 + 42 * (i % 3 == 0) + i % 7;
    g_assert_true(summary_of_samples(samples, 200, SAMPLE_CALL, NULL, sorted).doubts & DOUBT_TWO_MODES);
}

static void test_what_moves_no_figure_is_no_doubt(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    double wandering[400], beating[400], brief[400], sorted[400];
    for (int i = 0; i < 400; i++) {
        wandering[i] = 1e6 * (1 + 0.005 * sin(i / 5.0));
        beating[i] = i < 100 || i % 40 < 10 ? 120 : 110;
        brief[i] = 1e6 * draw_factor(random, 0.03) * (i >= 10 && i < 50 ? 1.05 : 1);
    }
    g_assert_cmpuint(summary_of_samples(wandering, 400, SAMPLE_CALL, NULL, sorted).doubts, ==, 0);
    g_assert_cmpuint(summary_of_samples(beating, 400, SAMPLE_CALL, &(Conditions){.clock_step_ns = 10}, sorted).doubts,
                     ==, DOUBT_COARSE_CLOCK);
    g_assert_cmpuint(summary_of_samples(brief, 400, SAMPLE_CALL, NULL, sorted).doubts, ==, 0);
}

static void test_a_gentle_fall_is_not_steady(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    int too_early = 0;
    for (int run = 0; run < 100; run++) {
        double samples[250];
        for (size_t i = 0; i < 250; i++)
            samples[i] = 1e6 * draw_factor(random, 0.005) * (1.3 - 0.3 * i / 2000);
        too_early += warmup_is_steady(samples, 250);
    }
    g_assert_cmpint(too_early, <=, 5);
}

static void test_warmup_ends_when_steady(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int too_early = 0, in_time = 0;
    for (int run = 0; run < 100; run++) {
        double samples[400];
        fill(random, WARMING, samples, 400);
        too_early += warmup_is_steady(samples, 90);
        in_time += warmup_is_steady(samples, 250) || warmup_is_steady(samples, 400);
    }
    g_assert_cmpint(too_early, <=, 5);
    g_assert_cmpint(in_time, >=, 90);
}

static BudgetVerdict p99_verdict(double limit, const double *sorted, size_t n, SampleKind kind)
{
    return budget_judge(&(Budget){99, limit}, (BudgetSamples){sorted, n, kind, 1, .is_time = true}).verdict;
}

static void test_budgets(void)
{
    double ms[MOST];
    for (size_t i = 0; i < MOST; i++)
        ms[i] = (i + 1) * 1e6;
    g_assert_cmpint(p99_verdict(997e6, ms, 1000, SAMPLE_CALL), ==, BUDGET_MET);
    g_assert_cmpint(p99_verdict(990e6, ms, 1000, SAMPLE_CALL), ==, BUDGET_UNPROVEN);
    g_assert_cmpint(p99_verdict(982e6, ms, 1000, SAMPLE_CALL), ==, BUDGET_MISSED);
    g_assert_cmpint(p99_verdict(1e12, ms, 200, SAMPLE_CALL), ==, BUDGET_UNPROVEN);
    g_assert_cmpint(p99_verdict(1e12, ms, 1000, SAMPLE_BATCH_MEAN), ==, BUDGET_UNPROVEN);
    g_assert_cmpint(p99_verdict(1e8, ms, 1000, SAMPLE_BATCH_MEAN), ==, BUDGET_MISSED);
    BudgetOutcome window =
        budget_judge(&(Budget){99, .fps = 30}, (BudgetSamples){ms, 400, SAMPLE_CALL, 15, .is_time = true});
    g_assert_true(window.verdict == BUDGET_MET && window.deadline == 5e8);
    g_assert_cmpfloat_with_epsilon(window.fps, 15 / 0.39601, 1e-9);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/summary/sort-matches-qsort", test_sort_matches_qsort);
    g_test_add_func("/summary/quantile-values", test_quantile_values);
    g_test_add_func("/summary/interval-ranks", test_interval_ranks);
    g_test_add_func("/summary/intervals-cover", test_intervals_cover);
    g_test_add_func("/summary/clean-runs-carry-no-doubt", test_clean_runs_carry_no_doubt);
    g_test_add_func("/summary/faults-are-doubted", test_faults_are_doubted);
    g_test_add_func("/summary/counts-and-conditions", test_counts_and_conditions);
    g_test_add_func("/summary/rounded-ticks", test_rounded_ticks_of_an_unknown_clock_are_not_modes);
    g_test_add_func("/summary/trifles", test_what_moves_no_figure_is_no_doubt);
    g_test_add_func("/summary/gentle-fall", test_a_gentle_fall_is_not_steady);
    g_test_add_func("/summary/warmup-ends-when-steady", test_warmup_ends_when_steady);
    g_test_add_func("/summary/clock-steps-are-not-modes", test_clock_steps_are_not_modes);
    g_test_add_func("/summary/budgets", test_budgets);
    return g_test_run();
}
