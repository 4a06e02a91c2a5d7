/* The bisection's decisions, on simulated commits whose true levels are known. */
#include "history/bisection.h"
#include <glib.h>
#include <math.h>

#define COMMITS 64
#define TRIALS 1000

typedef struct {
    double levels[COMMITS]; /* logs; NAN for a commit that does not build */
    double noise;           /* of one comparison at the usual effort */
    GRand *random;
} World;

static ProbeOutcome probe(void *context, size_t from, size_t to, int effort, Estimate *ratio)
{
    World *world = context;
    g_assert_true(from < to && to < COMMITS);
    double normal = sqrt(-2 * log(1 - g_rand_double(world->random))) * cos(2 * G_PI * g_rand_double(world->random));
    double error = world->noise / sqrt(effort), seen = world->levels[to] - world->levels[from] + normal * error;
    *ratio = (Estimate){exp(seen), exp(seen - 1.96 * error), exp(seen + 1.96 * error)};
    return isnan(seen) ? PROBE_UNUSABLE : PROBE_MEASURED;
}

static BisectionOutcome bisect(World *world, int direction)
{
    return bisection_run(&(Bisection){COMMITS, direction, probe, world});
}

static void add_step(World *world, size_t at, double ratio)
{
    for (; at < COMMITS; at++)
        world->levels[at] += log(ratio);
}

static void test_a_step_in_noise(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int right = 0, wrong = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        World world = {.noise = 0.03, .random = random};
        size_t at = (size_t)g_rand_int_range(random, 1, COMMITS);
        int direction = trial % 2 ? 1 : -1;
        add_step(&world, at, pow(1.1, direction));
        BisectionOutcome outcome = bisect(&world, direction);
        right += outcome.verdict == BISECTION_COMMIT && outcome.to == at;
        wrong += at <= outcome.from || at > outcome.to;
    }
    g_test_message("%d right and %d wrong", right, wrong);
    g_assert_cmpint(right, >=, TRIALS * 95 / 100);
    g_assert_cmpint(wrong, <=, TRIALS / 100);
}

static void test_no_step(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int blamed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        BisectionVerdict verdict = bisect(&(World){.noise = 0.03, .random = random}, 1).verdict;
        blamed += verdict != BISECTION_NO_CHANGE && verdict != BISECTION_INCONCLUSIVE;
    }
    g_assert_cmpint(blamed, <=, TRIALS / 100);
}

static void test_broken_commits_widen_the_answer_no_further_than_they_must(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < TRIALS; trial++) {
        World world = {.noise = 0.002, .random = random};
        size_t at = (size_t)g_rand_int_range(random, 1, COMMITS), from = at - 1, to = at;
        add_step(&world, at, 1.1);
        for (size_t i = 1; i < COMMITS - 1; i++)
            world.levels[i] = g_rand_double(random) < 0.4 ? NAN : world.levels[i];
        while (isnan(world.levels[from]))
            from--;
        while (isnan(world.levels[to]))
            to++;
        BisectionOutcome outcome = bisect(&world, 1);
        g_assert_true(outcome.from == from && outcome.to == to);
    }
}

static void test_shapes(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    World twice = {.noise = 0.002, .random = random}, creep = twice;
    add_step(&twice, 10, 1.1);
    add_step(&twice, 50, 1.1);
    g_assert_cmpuint(bisect(&twice, 1).to, ==, 10);
    g_assert_cmpint(bisect(&twice, -1).verdict, ==, BISECTION_NO_CHANGE);
    for (size_t at = 1; at < COMMITS; at++)
        add_step(&creep, at, 1.003);
    g_assert_cmpint(bisect(&creep, 1).verdict, ==, BISECTION_RANGE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/bisection/step", test_a_step_in_noise);
    g_test_add_func("/bisection/no-step", test_no_step);
    g_test_add_func("/bisection/broken", test_broken_commits_widen_the_answer_no_further_than_they_must);
    g_test_add_func("/bisection/shapes", test_shapes);
    return g_test_run();
}
