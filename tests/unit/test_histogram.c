/* Bins, tail curves and extremes, on seeded random samples. */
#include "core/stats/quantile.h"
#include "stats/histogram.h"
#include <glib.h>
#include <math.h>

#define TRIALS 200

static double *random_samples(GRand *random, size_t n)
{
    double level = pow(10, g_rand_double_range(random, -3, 12)), spread = g_rand_double_range(random, 0, 4);
    double *values = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        values[i] = level * exp(spread * pow(g_rand_double(random), 5));
    return values;
}

static void test_every_sample_lands_between_its_edges(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t n = (size_t)g_rand_int_range(random, 1, 1500);
        g_autofree double *values = random_samples(random, n);
        sort_values(values, n);
        Bins bins = bins_for(&(Sorted){values, n}, 1);
        size_t counts[MOST_BINS] = {0}, next = 0;
        size_t above = bins_count(&bins, values, n, counts);
        for (size_t bin = 0; bin < bins.count; bin++) {
            g_assert_cmpfloat(bins.edges[bin], <, bins.edges[bin + 1]);
            for (size_t i = 0; i < counts[bin]; i++, next++)
                g_assert_true(values[next] >= bins.edges[bin] && values[next] <= bins.edges[bin + 1]);
        }
        g_assert_cmpuint(next + above, ==, n);
        g_assert_cmpuint(above, <=, n / 100 + 1);
    }
}

static void test_equal_zero_and_negative_samples_have_bins(void)
{
    const double cases[][2] = {{5, 5}, {0, 0}, {-3, -3}, {-3, 1e6}, {0, 1e9}, {-1e308, 1e308}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Bins bins = bins_between(cases[i][0], cases[i][1], 10);
        size_t counts[MOST_BINS] = {0};
        g_assert_false(bins.logarithmic);
        for (size_t bin = 0; bin < bins.count; bin++)
            g_assert_cmpfloat(bins.edges[bin], <, bins.edges[bin + 1]);
        g_assert_cmpuint(bins_count(&bins, cases[i], 2, counts), ==, 0);
    }
}

static void test_tail_curve_rises_through_p99_to_the_largest(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t n = trial < 5 ? (size_t)trial + 1 : (size_t)g_rand_int_range(random, 200, 3000);
        g_autofree double *values = random_samples(random, n);
        sort_values(values, n);
        TailPoint points[MOST_TAIL_POINTS];
        size_t count = tail_curve((Sorted){values, n}, points);
        bool has_p99 = false;
        for (size_t i = 1; i < count; i++) {
            g_assert_cmpfloat(points[i].percentile, >, points[i - 1].percentile);
            g_assert_cmpfloat(points[i].value, >=, points[i - 1].value);
            g_assert_cmpfloat_with_epsilon(points[i].value, quantile_sorted(values, n, points[i].percentile / 100),
                                           1e-9 * (1 + fabs(values[n - 1])));
            has_p99 |= points[i].percentile == 99 && points[i].value == quantile_sorted(values, n, 0.99);
        }
        g_assert_true(has_p99 == (n >= 200));
        g_assert_cmpfloat(points[0].value, ==, values[0]);
        g_assert_cmpfloat(points[count - 1].value, ==, values[n - 1]);
    }
}

static void test_extremes_keep_a_spike(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t n = (size_t)g_rand_int_range(random, 1, 2000), most = (size_t)g_rand_int_range(random, 2, 100);
        size_t spike = (size_t)g_rand_int_range(random, 0, (int)n);
        g_autofree double *values = random_samples(random, n);
        g_autofree size_t *indices = g_new(size_t, most);
        values[spike] = 1e30;
        size_t count = extremes_in_order(values, n, indices, most), found = 0;
        g_assert_true(n <= most ? count == n : count <= most);
        for (size_t i = 0; i < count; i++) {
            g_assert_true(i == 0 || indices[i - 1] < indices[i]);
            found += indices[i] == spike;
        }
        g_assert_cmpuint(found, ==, 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/histogram/every-sample-lands-between-its-edges", test_every_sample_lands_between_its_edges);
    g_test_add_func("/histogram/equal-zero-and-negative-samples", test_equal_zero_and_negative_samples_have_bins);
    g_test_add_func("/histogram/tail-curve", test_tail_curve_rises_through_p99_to_the_largest);
    g_test_add_func("/histogram/extremes-keep-a-spike", test_extremes_keep_a_spike);
    return g_test_run();
}
