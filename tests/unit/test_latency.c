/* The timing library, and the reading of a plan's values. */
#include "core/model/budget_text.h"
#include "lib/elf_file.h"
#include "tailmark.h"
#include <math.h>

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void test_calls(void)
{
    int calls = 0;
    TailmarkLatency *latency;
    g_assert_cmpint(tailmark_time_callable(count_call, &calls, 0, 1, 1, &latency), ==, TAILMARK_BAD_FRAMES);
    g_assert_cmpint(tailmark_time_callable(count_call, &calls, 1, -1, 1, &latency), ==, TAILMARK_BAD_WARMUP);
    g_assert_cmpint(tailmark_time_callable(count_call, &calls, 1, 1, 0, &latency), ==, TAILMARK_BAD_REPEATS);
    g_assert_cmpint(tailmark_time_callable(NULL, &calls, 1, 1, 1, &latency), ==, TAILMARK_MISSING_ARGUMENT);
    g_assert_nonnull(strstr(tailmark_status_message(TAILMARK_BAD_WARMUP), "warmup"));
    g_assert_null(latency);
    g_assert_cmpint(calls, ==, 0);

    g_assert_cmpint(tailmark_time_callable(count_call, &calls, 1, 3, 99, &latency), ==, TAILMARK_OK);
    g_assert_cmpint(calls, ==, 102);
    g_assert_false(tailmark_tail_is_trustworthy(latency));
    g_assert_nonnull(strstr(tailmark_describe(latency), "cannot be trusted"));
    tailmark_latency_free(latency);
}

static void test_figures(void)
{
    double samples[101];
    for (int i = 0; i <= 100; i++)
        samples[i] = (i * 37 % 101) * 1e6; /* 0 to 100 ms, shuffled */
    TailmarkLatency *latency;
    g_assert_cmpint(tailmark_latency_from_samples(samples, 101, 10, 0, &latency), ==, TAILMARK_OK);
    g_assert_cmpmem(tailmark_samples_ns(latency), sizeof samples, samples, sizeof samples);
    g_assert_cmpfloat(tailmark_p50_ms(latency), ==, 50);
    g_assert_cmpfloat_with_epsilon(tailmark_p95_ms(latency), 95, 1e-9);
    g_assert_cmpfloat_with_epsilon(tailmark_percentile_ms(latency, 99.9), 99.9, 1e-9);
    g_assert_cmpfloat(tailmark_percentile_ms(latency, 0), ==, 0);
    g_assert_cmpfloat(tailmark_percentile_ms(latency, 100), ==, 100);
    g_assert_true(isnan(tailmark_percentile_ms(latency, 101)));
    g_assert_cmpfloat(tailmark_ms_per_frame(latency), ==, 5);
    g_assert_cmpfloat(tailmark_fps(latency), ==, 200);
    g_assert_true(tailmark_tail_is_trustworthy(latency));

    TailmarkVerdict verdict;
    g_assert_cmpint(tailmark_judge(latency, &(TailmarkBudget){.percentile = 99, .fps = 200}, &verdict), ==,
                    TAILMARK_OK);
    g_assert_cmpint(verdict, ==, TAILMARK_MISSED);
    g_assert_cmpint(tailmark_judge(latency, &(TailmarkBudget){.percentile = 99}, &verdict), ==, TAILMARK_BAD_BUDGET);
    tailmark_latency_free(latency);
    g_assert_cmpint(tailmark_latency_from_samples((double[]){NAN}, 1, 1, 0, &latency), ==, TAILMARK_BAD_SAMPLE);
}

static void test_budget_texts(void)
{
    static const struct {
        const char *text;
        Budget budget;
    } good[] = {
        {"33ms", {99, 33e6}},       {"p99.9 < 1.5 s", {99.9, 1.5e9}},
        {"p95:30fps", {95, 0, 30}}, {"30 FPS, miss 5%", {95, 0, 30}},
        {"2MiB", {50, 2 << 20}},    {"250µs", {99, 250e3}},
    };
    static const char *const bad[] = {"", "33", "0ms", "-1ms", "p100:1ms", "p95:1ms miss 5%", "1,5ms", "3 apples"};
    g_auto(BudgetsByMetric) all = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        g_assert_true(parse_budgets("budget", good[i].text, 0, &all, NULL));
        Budgets added = strstr(good[i].text, "MiB") ? all.size : all.time;
        g_assert_cmpmem(&added.items[added.count - 1], sizeof(Budget), &good[i].budget, sizeof(Budget));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(parse_budgets("budget", bad[i], 0, &all, NULL));

    g_auto(BudgetsByMetric) list = {0};
    g_assert_true(parse_budgets("budget", "30fps, miss 5%, 1MiB;p50:2ms,3ms", 0, &list, NULL));
    Budget times[] = {{95, 0, 30}, {50, 2e6}, {99, 3e6}};
    g_assert_cmpmem(list.time.items, list.time.count * sizeof(Budget), times, sizeof times);
    g_assert_cmpuint(list.size.count, ==, 1);
}

/* However a program's headers are damaged, a section lies within the file. */
static void test_damaged_programs(void)
{
    Span file;
    g_assert_true(elf_open("/bin/true", &file));
    g_assert_cmpuint(elf_section(file, ".rodata").size, >, 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int trial = 0; trial < 2000; trial++) {
        g_autofree char *copy = g_memdup2(file.bytes, file.size);
        for (int i = 0; i < 20; i++) {
            size_t at = i ? file.size - (size_t)g_rand_int_range(random, 1, 2048) : g_rand_int(random) % 64;
            copy[at] = (char)g_rand_int(random);
        }
        Span found = elf_section((Span){copy, file.size}, ".rodata");
        g_assert_true(!found.size || (found.bytes >= copy && found.bytes + found.size <= copy + file.size));
    }
    elf_close(&file);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/latency/calls", test_calls);
    g_test_add_func("/latency/figures", test_figures);
    g_test_add_func("/plan/budget-texts", test_budget_texts);
    g_test_add_func("/elf/damaged-programs", test_damaged_programs);
    return g_test_run();
}
