/* Error rates of the paired comparison, on quiet and on busy machines. */
#include "core/stats/paired.h"
#include "draw.h"

#define MOST 400

typedef struct {
    size_t pairs;
    double q, sigma;
    double disturbed; /* share of calls that something else delays */
    double work;      /* of B, over A's */
    double stalls;    /* share of B's calls that take three times as long */
} Trial;

static double call_time(GRand *random, const Trial *trial, double work)
{
    double delay = draw_uniform(random) < trial->disturbed ? -log(draw_uniform(random)) : 0;
    return 1e6 * (work * draw_factor(random, trial->sigma) + delay);
}

/* Counts each verdict, and in counts[4] the intervals that cover the true ratio. */
static void run_trials(Trial trial, int runs, int counts[5])
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int run = 0; run < runs; run++) {
        double a[MOST], b[MOST];
        for (size_t i = 0; i < trial.pairs; i++) {
            a[i] = call_time(random, &trial, 1);
            b[i] = call_time(random, &trial, trial.work) * (draw_uniform(random) < trial.stalls ? 3 : 1);
        }
        Paired paired = paired_compare(a, b, trial.pairs, trial.q, 0.02);
        counts[paired.verdict]++;
        counts[4] += !(paired.ratio.low > trial.work) && !(paired.ratio.high < trial.work);
    }
}

static void test_median(void)
{
    const Trial machines[] = {{100, 0.5, 0.02, 0, 1}, {100, 0.5, 0.07, 0, 1}, {100, 0.5, 0.02, 0.35, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        int same[5] = {0}, more[5] = {0};
        Trial trial = machines[i];
        run_trials(trial, 300, same);
        trial.work = 1.05;
        run_trials(trial, 100, more);
        g_assert_cmpint(same[PAIRED_SLOWER] + same[PAIRED_FASTER], <=, 6);
        g_assert_cmpint(same[4], >=, 276);
        g_assert_cmpint(more[PAIRED_SLOWER], >=, 90);
    }
}

static void test_tail(void)
{
    int same[5] = {0}, stalling[5] = {0};
    run_trials((Trial){400, 0.95, 0.05, 0.2, 1}, 200, same);
    run_trials((Trial){400, 0.99, 0.05, 0, 1, 0.05}, 50, stalling);
    g_assert_cmpint(same[PAIRED_SLOWER] + same[PAIRED_FASTER], <=, 4);
    g_assert_cmpint(stalling[PAIRED_SLOWER], >=, 45);
}

static void test_edges(void)
{
    const double fours[] = {4, 4, 4, 4, 4, 4, 4, 4}, twos[] = {2, 2, 2, 2, 2, 2, 2, 2}, zeros[8] = {0};
    g_assert_cmpint(paired_compare(fours, fours, 8, 0.5, 0.02).verdict, ==, PAIRED_SAME);
    Paired halved = paired_compare(fours, twos, 8, 0.5, 0.02);
    g_assert_cmpint(halved.verdict, ==, PAIRED_FASTER);
    g_assert_cmpfloat_with_epsilon(halved.ratio.value, 0.5, 1e-6);
    g_assert_cmpint(paired_compare(zeros, twos, 8, 0.5, 0.02).verdict, ==, PAIRED_SLOWER);
    g_assert_cmpint(paired_compare(fours, twos, 5, 0.5, 0.02).verdict, ==, PAIRED_INCONCLUSIVE);
    g_assert_true(isnan(paired_compare(fours, twos, 8, 0.99, 0.02).ratio.value));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/paired/median", test_median);
    g_test_add_func("/paired/tail", test_tail);
    g_test_add_func("/paired/edges", test_edges);
    return g_test_run();
}
