/* Whose waits they were, on made-up counters; and which calls are kept. */
#include "lib/company.h"
#include "lib/watch.h"
#include <glib.h>
#include <glib/gstdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* Ten commands that ran for 500 µs. The first `late` were off the CPU for 2 ms too; those from `waiting` on waited. */
static SlowCall first_of(int late, int waiting, long preemptions)
{
    Causes causes;
    Watch watch = watch_start(&causes, 10, 0);
    for (int i = 0; i < 10; i++)
        watch_child(
            &watch, i, i < late ? 2.5e6 : 0.55e6,
            &(struct rusage){.ru_utime.tv_usec = 500, .ru_nvcsw = 1 + (i >= waiting), .ru_nivcsw = preemptions});
    SlowCall before_settling = causes.calls[0];
    watch_end(&watch);
    g_assert_cmpuint(causes.count, ==, late);
    SlowCall first = waiting == 10 && preemptions <= 1 ? before_settling : causes.calls[0]; /* tests may have a quota */
    free(causes.calls);
    return first;
}

static void test_whose(void)
{
    g_assert_cmpuint(first_of(2, 10, 1).preempted, ==, 2000);
    g_assert_cmpuint(first_of(2, 0, 0).blocked, ==, 2000);  /* it waited itself */
    g_assert_cmpuint(first_of(2, 3, 0).blocked, ==, 2000);  /* most calls wait */
    g_assert_cmpuint(first_of(2, 10, 4).blocked, ==, 2000); /* they take turns with somebody */
}

/* How long the first of ten commands is left preempted for, which lost 2 ms, where the others lost next to nothing. */
static uint32_t preempted_among(long cpu_us, long preemptions)
{
    Causes causes;
    Watch watch = watch_start(&causes, 10, 0);
    for (int i = 0; i < 10; i++)
        watch_child(&watch, i, (double)(cpu_us + (i ? 50 : 2000)) * 1e3,
                    &(struct rusage){.ru_utime.tv_usec = cpu_us, .ru_nvcsw = 1, .ru_nivcsw = preemptions});
    watch_end(&watch);
    uint32_t preempted = causes.calls[0].preempted;
    free(causes.calls);
    return preempted;
}

static void test_turns(void)
{
    long throttles = quota_throttles(CGROUP_LIST, CGROUP_ROOT);
    bool is_alone = !process_has_company(0);
    uint32_t short_command = preempted_among(200, 1), printing = preempted_among(400, 2);
    uint32_t long_command = preempted_among(50000, 4);
    g_assert_cmpuint(preempted_among(900, 3), ==, 0); /* a client whose server never makes it wait */
    if (!is_alone || quota_throttles(CGROUP_LIST, CGROUP_ROOT) != throttles)
        return g_test_skip("the test has a socket or a CPU quota of its own");
    g_assert_cmpuint(short_command, ==, 2000);
    g_assert_cmpuint(printing, ==, 2000);
    g_assert_cmpuint(long_command, ==, 2000);
}

static void test_kept(void)
{
    double samples[40], room[40];
    SlowCall calls[40];
    for (uint32_t i = 0; i < 40; i++) {
        samples[i] = 1e6 + i;
        calls[i] = (SlowCall){i, .blocked = 400, .preempted = 3, .faults = 60};
    }
    samples[5] = 2e6, calls[5].preempted = 1000;
    samples[7] = 4e6, calls[7].blocked = 3400;
    samples[9] = 3e6, calls[9].faults = 560;
    Causes causes = {calls, 40, .recorded = true};
    causes_keep_slow(&causes, samples, 40, room);
    const SlowCall kept[] = {{5, .preempted = 1000}, {7, .blocked = 3400}, {9, .faults = 500}};
    g_assert_cmpmem(calls, causes.count * sizeof *calls, kept, sizeof kept);
    g_assert_cmpuint(causes.typical_blocked, ==, 400);
}

static void put(const char *root, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(root, name, NULL), *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void test_quota(void)
{
    const char *root = g_get_user_cache_dir();
    g_autofree char *list = g_build_filename(root, "list", NULL);
    put(root, "list", "4:memory:/job\n2:cpu,cpuacct:/job\n0::/slice/job\n");
    put(root, "memory/job/cpu.stat", "nr_throttled 1000\n");
    put(root, "cpu,cpuacct/job/cpu.stat", "nr_periods 9\nnr_throttled 1\n");
    put(root, "slice/cpu.stat", "nr_throttled 20\n");
    put(root, "cpu.stat", "nr_throttled 300\n");
    g_assert_cmpint(quota_throttles(list, root), ==, 321);
}

static void test_sockets(void)
{
    int socket_file = socket(AF_INET, SOCK_STREAM, 0);
    g_assert_true(process_has_company(0));
    close(socket_file);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/watch/whose", test_whose);
    g_test_add_func("/watch/turns", test_turns);
    g_test_add_func("/watch/kept", test_kept);
    g_test_add_func("/watch/quota", test_quota);
    g_test_add_func("/watch/sockets", test_sockets);
    return g_test_run();
}
