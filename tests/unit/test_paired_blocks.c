/* Paired comparison across processes that each have a bias of their own. */
#include "core/stats/paired_blocks.h"
#include <glib.h>

enum { PAIRS = 100, BLOCKS = 10, TRIALS = 2000 };

static int count_changed(double ratio, double bias, size_t blocks)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int changed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double a[PAIRS], b[PAIRS], level_a = 0, level_b = 0;
        for (int i = 0; i < PAIRS; i++) {
            if (i % (PAIRS / BLOCKS) == 0) {
                level_a = 1e6 * g_rand_double_range(random, 1 - bias, 1 + bias);
                level_b = 1e6 * g_rand_double_range(random, 1 - bias, 1 + bias) * ratio;
            }
            a[i] = level_a * g_rand_double_range(random, 1, 1.01);
            b[i] = level_b * g_rand_double_range(random, 1, 1.01);
        }
        PairedVerdict verdict = paired_compare_blocks(a, b, PAIRS, blocks, 0.5, 0.02).verdict;
        changed += verdict == PAIRED_SLOWER || verdict == PAIRED_FASTER;
    }
    return changed;
}

static void test_bias_is_no_change(void)
{
    g_assert_cmpint(count_changed(1, 0.08, 1), >, TRIALS / 10);
    g_assert_cmpint(count_changed(1, 0.08, BLOCKS), <=, TRIALS / 50);
    g_assert_cmpint(count_changed(1.05, 0.02, BLOCKS), >=, TRIALS * 9 / 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/paired-blocks/bias-is-no-change", test_bias_is_no_change);
    return g_test_run();
}
