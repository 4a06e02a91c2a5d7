/* Failed calls among samples, and the interval of late frames. */
#include "core/model/failures.h"
#include "draw.h"

#define CALLS 3000

static double percentile_of(const double *samples, size_t n, double q)
{
    double sorted[CALLS];
    sort_into(sorted, samples, n);
    return quantile_sorted(sorted, n, q);
}

static void test_failed_calls_never_flatter(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 200; trial++) {
        double samples[300], good[300], share = draw_uniform(random) * 0.9, scale = exp(2 * draw_normal(random));
        bool failed[300];
        SlowCall calls[300];
        size_t good_count = 0;
        for (uint32_t i = 0; i < 300; i++) {
            failed[i] = draw_uniform(random) < share;
            samples[i] = round(1e4 * exp(draw_normal(random)) * (failed[i] ? scale : 1));
            calls[i] = (SlowCall){i, .blocked = (uint32_t)samples[i]};
            if (!failed[i])
                good[good_count++] = samples[i];
        }
        Causes causes = {calls, 300};
        size_t n = failures_leave_out(samples, failed, 300, &causes);
        for (int percent = 50; percent <= 99; percent += 7)
            g_assert_cmpfloat(percentile_of(samples, n, percent / 100.0), >=,
                              percentile_of(good, good_count, percent / 100.0));
        g_assert_cmpuint(causes.count, ==, n);
        for (size_t i = 0; i < n; i++)
            g_assert_true(calls[i].index == i && calls[i].blocked == (uint32_t)samples[i]);
    }
}

static void test_a_time_out_stays(void)
{
    double samples[] = {5, 1, 6, 900};
    g_assert_cmpuint(failures_leave_out(samples, (bool[]){false, true, false, true}, 4, NULL), ==, 3);
    g_assert_true(samples[0] == 5 && samples[1] == 6 && samples[2] == 900);
    g_assert_cmpuint(failures_leave_out(samples, (bool[]){true, true}, 2, NULL), ==, 0);
}

/* Stalls of unequal length come at random. The truth is the mean over all runs. */
static void test_late_frames_interval_covers(void)
{
    enum { RUNS = 300 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    Estimate shares[RUNS];
    double truth = 0, samples[CALLS];
    for (int run = 0; run < RUNS; run++) {
        for (size_t i = 0; i < CALLS; i++)
            samples[i] = draw_uniform(random) < 0.003 ? g_rand_double_range(random, 40, 900) : 1 + draw_uniform(random);
        shares[run] = late_frames(&(CallsInOrder){samples, CALLS, &(Causes){0}}, 1, 33, 1.5).share;
        truth += shares[run].value / RUNS;
    }
    int covered = 0;
    for (int run = 0; run < RUNS; run++)
        covered += shares[run].low <= truth && truth <= shares[run].high;
    g_assert_cmpint(covered, >=, RUNS * 95 / 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/load/failed-calls-never-flatter", test_failed_calls_never_flatter);
    g_test_add_func("/load/a-time-out-stays", test_a_time_out_stays);
    g_test_add_func("/load/late-frames-interval-covers", test_late_frames_interval_covers);
    return g_test_run();
}
