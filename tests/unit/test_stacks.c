/* Folded stacks: their text, their limits, and what they come to by function. */
#include "core/base/limits.h"
#include "core/profile/functions.h"
#include "core/profile/profile.h"
#include <math.h>

static Stacks *stacks_of(const char *text)
{
    g_autoptr(GError) error = NULL;
    Stacks *stacks = stacks_read(text, &error);
    g_assert_no_error(error);
    return stacks;
}

static void assert_text(const Stacks *stacks, const char *expected)
{
    g_autofree char *text = stacks_write(stacks);
    g_assert_cmpstr(text, ==, expected);
}

static void test_reading(void)
{
    g_autoptr(Stacks) stacks = stacks_of("# made by hand 2\r\nmain;f(int, int) 2\r\n\n  main ; f(int, int);\t0.5 \n"
                                         "main-x 1\rmain 3\nidle 0\n 4\nmain;\x1b[2J\xc2\x9b;caf\xe9 1e3");
    assert_text(stacks, "(other) 4\nmain 3\nmain;[2J;caf\xef\xbf\xbd 1000\nmain;f(int, int) 2.5\nmain-x 1\n");
    const char *bad[] = {"a", "12", "a -1", "a 1,5", "a nan", "a 0x10", "a 1e999", "a 5 ms"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autofree char *text = g_strconcat("a 1\r\n\n", bad[i], NULL);
        g_autoptr(GError) error = NULL;
        g_assert_null(stacks_read(text, &error));
        g_assert_true(g_str_has_prefix(error->message, "line 3: "));
    }
}

static void test_any_name_stays_one_function(void)
{
    g_autoptr(Stacks) stacks = stacks_new();
    stacks_add(stacks, (const char *[]){"#top", "<[u8; 4]>::len", "two\nlines 7"}, 3, 2);
    assert_text(stacks, "_top;<[u8: 4]>::len;two lines 7 2\n");
}

static void test_a_deep_stack_keeps_both_ends(void)
{
    g_autoptr(GString) text = g_string_new("main;");
    for (int i = 0; i < 3 * LIMIT_STACK_DEPTH; i++)
        g_string_append(text, "walk;");
    g_autoptr(Stacks) stacks = stacks_of(g_string_append(text, "leaf 5")->str);
    g_autoptr(GArray) frames = stacks_frames(stacks, NULL);
    g_assert_cmpuint(frames->len, ==, LIMIT_STACK_DEPTH);
    g_assert_cmpstr(g_array_index(frames, Frame, 0).cost.function, ==, "main");
    g_assert_cmpstr(g_array_index(frames, Frame, LIMIT_STACK_DEPTH / 2).cost.function, ==, STACKS_OTHER);
    g_assert_cmpstr(g_array_index(frames, Frame, LIMIT_STACK_DEPTH - 1).cost.function, ==, "leaf");
}

static void append_cost(GString *text, const FunctionCost *cost)
{
    g_string_append_printf(text, "%s %g/%g from %g/%g\n", cost->function, cost->own, cost->total, cost->own_before,
                           cost->total_before);
}

static void test_difference(void)
{
    g_autoptr(Stacks) before = stacks_of("main 1\nmain;walk;walk 4\nmain;old 3\n");
    g_autoptr(Stacks) after = stacks_of("main 1\nmain;walk;walk 6\nmain;walk;copy 9\nmain;walk2;copy 1\n");
    g_autoptr(GArray) costs = stacks_functions(after, before);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < costs->len; i++)
        append_cost(text, &g_array_index(costs, FunctionCost, i));
    g_assert_cmpstr(text->str, ==,
                    "copy 10/10 from 0/0\nwalk 6/15 from 4/4\nmain 1/17 from 1/8\nwalk2 0/1 from 0/0\n"
                    "old 0/0 from 3/3\n");
    g_autoptr(GArray) frames = stacks_frames(after, before);
    g_string_truncate(text, 0);
    for (guint i = 0; i < frames->len; i++) {
        g_string_append_len(text, "--", g_array_index(frames, Frame, i).depth);
        append_cost(text, &g_array_index(frames, Frame, i).cost);
    }
    g_assert_cmpstr(text->str, ==,
                    "main 1/17 from 1/8\n-old 0/0 from 3/3\n-walk 0/15 from 0/4\n--copy 9/9 from 0/0\n"
                    "--walk 6/6 from 4/4\n-walk2 0/1 from 0/0\n--copy 1/1 from 0/0\n");
}

static Stacks *draw_stacks(GRand *random, int count)
{
    static const char *const names[] = {"a", "a b", "a-", "parse", "evaluate", "é", STACKS_OTHER};
    Stacks *stacks = stacks_new();
    while (count--) {
        const char *functions[6];
        size_t depth = (size_t)g_rand_int_range(random, 1, G_N_ELEMENTS(functions) + 1);
        for (size_t i = 0; i < depth; i++)
            functions[i] = names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))];
        stacks_add(stacks, functions, depth, g_rand_int_range(random, 1, 4000) / 4.0);
    }
    return stacks;
}

static void test_shortening_keeps_the_weight(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(17);
    for (int trial = 0; trial < 300; trial++) {
        g_autoptr(Stacks) stacks = draw_stacks(random, g_rand_int_range(random, 1, 200));
        size_t bytes = (size_t)g_rand_int_range(random, 64, 3000);
        bool shortened = false;
        g_autofree char *whole = stacks_write(stacks), *text = stacks_write_within(stacks, bytes, &shortened);
        g_assert_cmpuint(strlen(text), <=, bytes);
        g_assert_cmpint(shortened, ==, strlen(whole) > bytes);
        g_autoptr(Stacks) read = stacks_of(text);
        assert_text(read, text);
        g_assert_cmpfloat(stacks_total(read), ==, stacks_total(stacks));
        g_autoptr(GArray) costs = stacks_functions(read, stacks);
        for (guint i = 0; bytes > 800 && i < costs->len; i++) /* with room for a line for each function */
            g_assert_cmpfloat(function_change(&g_array_index(costs, FunctionCost, i)), ==, 0);
    }
}

static void test_times_become_whole_and_keep_their_total(void)
{
    g_autoptr(Stacks) sums = stacks_of("a 30001\nb 1\nc 1\nd 4\n");
    g_autoptr(Stacks) a_call = stacks_new();
    stacks_merge(a_call, sums, 1.0 / 3);
    g_autoptr(Stacks) brief = stacks_of("a 2.5\n");
    g_autoptr(Profile) profile = profile_new(PROFILE_NS, brief, a_call);
    g_assert_cmpstr(profile->folded[CALLS_TYPICAL], ==, "a 2.5\n");
    g_assert_cmpstr(profile->folded[CALLS_TAIL], ==, "a 10000\nb 1\nd 1\n");
    g_autoptr(Stacks) none = stacks_new();
    g_assert_null(profile_new(PROFILE_NS, none, brief));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stacks/reading", test_reading);
    g_test_add_func("/stacks/any-name-stays-one-function", test_any_name_stays_one_function);
    g_test_add_func("/stacks/a-deep-stack-keeps-both-ends", test_a_deep_stack_keeps_both_ends);
    g_test_add_func("/stacks/difference", test_difference);
    g_test_add_func("/stacks/shortening-keeps-the-weight", test_shortening_keeps_the_weight);
    g_test_add_func("/stacks/times-become-whole", test_times_become_whole_and_keep_their_total);
    return g_test_run();
}
