/* From calls and stack samples to functions, on made-up calls whose truth is known. */
#include "profile/findings.h"
#include <math.h>

#define STOP_NS 20e3

static char *const stack_names[] = {"call;parse", "call;render", "call;rebuild", "setup", NULL};
enum { PARSE, RENDER, REBUILD, SETUP, PARTS };

typedef struct {
    double ns[PARTS];
    int rebuild_every;
    double speed;   /* of the machine, as a factor on every time */
    int freak_call; /* is preempted for 10 ms; 0 for none */
} Model;

/* Appends calls, sampled as the sampler would. */
static void simulate(Recording *recording, Model model, int calls, GRand *random)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    g_autofree double *starts = g_new(double, calls), *durations = g_new(double, calls);
    double now = 0, last = 0, next = SAMPLER_PERIOD_NS;
    for (int call = 0; call < calls; call++) {
        starts[call] = now;
        for (int part = PARSE; part < PARTS; part++) {
            bool is_skipped = part == REBUILD && (!model.rebuild_every || call % model.rebuild_every);
            double end = now + (is_skipped ? 0 : model.ns[part] * model.speed * g_rand_double_range(random, 0.9, 1.1));
            while (next < end) {
                double lost = STOP_NS + (call && call == model.freak_call ? 10e6 : 0);
                g_array_append_vals(samples, &(Sample){next, next - last, lost, last, 0, part}, 1);
                end += lost;
                last = next + lost;
                next = last + SAMPLER_PERIOD_NS * g_rand_double_range(random, 0.5, 1.5);
            }
            now = end;
            if (part == REBUILD)
                durations[call] = now - starts[call];
        }
    }
    recording_add(recording,
                  &(Sampled){starts, durations, calls, (const void *)samples->data, samples->len, stack_names, PARTS});
}

static void assert_first(const GArray *costs, const char *function, double ns)
{
    g_assert_cmpuint(costs->len, >, 0);
    g_assert_cmpstr(g_array_index(costs, FunctionCost, 0).function, ==, function);
    g_assert_cmpfloat_with_epsilon(function_change(&g_array_index(costs, FunctionCost, 0)), ns, 0.2 * fabs(ns));
}

static void test_a_rare_path_is_the_tail_at_any_scale(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int render = 5000; render <= 5000000; render *= 10) {
        g_autoptr(Recording) recording = recording_new();
        double rebuild = 8.0 * render + 100e3;
        simulate(recording, (Model){{render / 4.0, render, rebuild, render}, 50, 1, 75}, 500 + 200000000 / render,
                 random);
        g_auto(Findings) found = findings_of(recording);
        assert_first(found.typical_functions, "render", render);
        assert_first(found.tail_functions, "rebuild", rebuild);
        g_assert_cmpuint(found.tail_functions->len, ==, 1);
        for (guint i = 0; i < found.typical_functions->len; i++)
            g_assert_cmpstr(g_array_index(found.typical_functions, FunctionCost, i).function, !=, "setup");
    }
}

static void test_neither_sampling_nor_preemption_makes_a_tail(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Recording) recording = recording_new();
    simulate(recording, (Model){{10e3, 40e3}, 0, 1, 500}, 10000, random);
    g_auto(Findings) found = findings_of(recording);
    g_assert_null(found.tail);
    g_assert_cmpuint(found.tail_functions->len, ==, 0);
}

static GArray *changed_between(Model before, Model after, GRand *random)
{
    g_autoptr(Recording) old = recording_new(), new = recording_new();
    Rounds sides[] = {{old}, {new}};
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        double machine = round % 2 ? 0.8 : 1.2;
        for (int side = 0; side < 2; side++) {
            Model model = side ? after : before;
            model.speed = machine * g_rand_double_range(random, 0.95, 1.05);
            simulate(sides[side].recording, model, 300, random);
            sides[side].ends[round] = sides[side].recording->times->len;
        }
    }
    return findings_changed(&sides[0], &sides[1], MOST_ROUNDS);
}

static void test_a_change_stands_out_and_noise_does_not(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    Model usual = {{100e3, 400e3}}, slower = {{250e3, 400e3}};
    for (int trial = 0; trial < 10; trial++) {
        g_autoptr(GArray) none = changed_between(usual, usual, random);
        g_autoptr(GArray) grown = changed_between(usual, slower, random);
        g_autoptr(GArray) shrunk = changed_between(slower, usual, random);
        g_assert_cmpuint(none->len, ==, 0);
        g_assert_cmpuint(grown->len + shrunk->len, ==, 2);
        assert_first(grown, "parse", 150e3);
        assert_first(shrunk, "parse", -150e3);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/findings/tail", test_a_rare_path_is_the_tail_at_any_scale);
    g_test_add_func("/findings/no_tail", test_neither_sampling_nor_preemption_makes_a_tail);
    g_test_add_func("/findings/changed", test_a_change_stands_out_and_noise_does_not);
    return g_test_run();
}
