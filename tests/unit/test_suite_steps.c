/* Steps in the histories of whole suites, on seeded suites whose truth is known. */
#include "core/stats/policy.h"
#include "draw.h"
#include "stats/suite_steps.h"

#define JOBS 60
#define SIZE 18
#define STEP_AT 30
#define TRIALS 20

typedef struct {
    JobValue points[SIZE][JOBS];
    Steps found[SIZE];
} World;

/* Hosts vary by 8%, and each benchmark by 2%. The first `moved` benchmarks step by `ratio`. With two shards, each half
 * of the suite has jobs and hosts of its own. */
static void fill(World *world, GRand *random, size_t shards, size_t moved, double ratio)
{
    for (size_t job = 0; job < JOBS; job++) {
        double hosts[2] = {draw_factor(random, 0.08), draw_factor(random, 0.08)};
        for (size_t i = 0; i < SIZE; i++) {
            size_t shard = i * shards / SIZE;
            double value = 1000 * hosts[shard] * draw_factor(random, 0.02) * (i < moved && job >= STEP_AT ? ratio : 1);
            world->points[i][job] = (JobValue){value, (int64_t)(2 * job + shard)};
        }
    }
}

static void analyse(World *world)
{
    SuiteMember members[SIZE];
    for (size_t i = 0; i < SIZE; i++)
        members[i] = (SuiteMember){world->points[i], JOBS};
    g_autofree JobShift *effects = NULL;
    size_t jobs;
    SuiteSplit split = {0};
    g_assert_true(suite_shifts_find(members, SIZE, &effects, &jobs));
    for (size_t i = 0; i < SIZE; i++) {
        double values[JOBS], shifts[JOBS], steadied[JOBS];
        for (size_t at = 0; at < JOBS; at++) {
            const JobShift *effect = host_effect_find(effects, jobs, world->points[i][at].job);
            values[at] = world->points[i][at].value;
            shifts[at] = effect ? effect->shift : NAN;
        }
        SuiteHistory history = {values, shifts, JOBS, &split};
        suite_steps_find(&history, SMALLEST_CHANGE, 0, &world->found[i]);
        suite_take_out_hosts(&history, SMALLEST_CHANGE, steadied);
        for (size_t at = 0; at < JOBS; at++)
            g_assert_true(isfinite(steadied[at]));
    }
}

static void expect(size_t shards, size_t moved, double ratio, bool as_suite)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree World *world = g_new(World, 1);
    size_t found = 0, others = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        fill(world, random, shards, moved, ratio);
        analyse(world);
        for (size_t i = 0; i < SIZE; i++) {
            for (const Step *step = world->found[i].steps; step < world->found[i].steps + world->found[i].count;
                 step++) {
                bool is_true = i < moved && labs((long)step->at - STEP_AT) <= 5;
                found += is_true && (step->company == COMPANY_SUITE) == as_suite;
                others += !is_true;
            }
        }
    }
    g_assert_cmpuint(found, >=, 0.9 * TRIALS * moved);
    g_assert_cmpuint(others, <=, 5);
}

static void test_own_steps(void)
{
    expect(1, 1, 1.12, false);
    expect(1, SIZE / 3, 1.3, false);
}

static void test_steps_of_the_suite(void)
{
    expect(1, SIZE, 1.3, true);
    expect(1, 2 * SIZE / 3, 1.3, true);
    expect(2, SIZE / 2, 1.3, true);
}

static void test_any_values(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree World *world = g_new(World, 1);
    for (int trial = 0; trial < 60; trial++) {
        fill(world, random, 1, 0, 1);
        for (size_t i = 0; i < SIZE; i++) {
            for (size_t job = 0; job < JOBS; job++) {
                double odd[] = {5, 0, -1, 1e-308, 1e308, job % 2 ? 1e-300 : 1e300};
                if (trial % 5 == 0 || g_rand_int_range(random, 0, 1 + trial) == 0)
                    world->points[i][job].value = odd[trial % G_N_ELEMENTS(odd)];
            }
        }
        analyse(world);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/suite-steps/own", test_own_steps);
    g_test_add_func("/suite-steps/whole", test_steps_of_the_suite);
    g_test_add_func("/suite-steps/any-values", test_any_values);
    return g_test_run();
}
