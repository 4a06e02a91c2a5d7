/* Turns what the runner saw into a result's conditions. */
#include "measure/host/observation.h"
#include "lib/clock.h"
#include <math.h>
#include <stdlib.h>

#define BUSY_THREAD_SHARE 0.02 /* of the CPU time, which a busy machine does not stretch */
#define LEAST_CPU_IN_SIGHT 0.9 /* below this, short-lived threads or other processes did the work */
#define CPU_RATIO_MARGIN 0.15  /* for the kernel's work on other CPUs */
#define KERNEL_TICK_NS 1e7     /* in which it counts the machine's time */
#define SHORT_RUN_NS 2e8

void observation_clear(Observation *observation)
{
    g_free(observation->instrumented);
    cJSON_Delete(observation->metadata);
    cJSON_Delete(observation->pools);
}

typedef struct {
    double cpu;
    bool running; /* if so, `cpu` lags by up to a tick of the scheduler */
} ThreadTime;

static char *read_task_file(const char *folder, const char *task, const char *name)
{
    g_autofree char *path = g_build_filename(folder, task, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

GHashTable *thread_times(int pid)
{
    GHashTable *times = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(folder, 0, NULL);
    for (const char *task; tasks && (task = g_dir_read_name(tasks));) {
        g_autofree char *state = read_task_file(folder, task, "stat");
        g_autofree char *spent = read_task_file(folder, task, "schedstat");
        if (!state || !spent)
            continue;
        ThreadTime time = {g_ascii_strtod(spent, NULL), strstr(state, ") R ") != NULL};
        g_hash_table_insert(times, g_strdup(task), g_memdup2(&time, sizeof time));
    }
    return times;
}

void observation_count_threads(Observation *observation, int pid, GHashTable *before, double cpu)
{
    g_autoptr(GHashTable) after = thread_times(pid);
    GHashTableIter tasks;
    gpointer task, time;
    int busy = 0;
    for (g_hash_table_iter_init(&tasks, after); g_hash_table_iter_next(&tasks, &task, &time);) {
        const ThreadTime *earlier = g_hash_table_lookup(before, task), *now = time;
        double spent = now->cpu - (earlier ? earlier->cpu : 0);
        observation->cpu_in_sight += spent;
        busy += spent > BUSY_THREAD_SHARE * cpu || (now->running && strtol(task, NULL, 10) != pid);
    }
    observation->busy_threads = MAX(observation->busy_threads, busy);
}

/* 0 where it is not known: a low ratio of CPU to wall time proves nothing, as the machine may have been busy. */
static int threads_observed(const Observation *observation, double cpu_ratio)
{
    int at_least = MAX(observation->busy_threads, (int)ceil(cpu_ratio - CPU_RATIO_MARGIN));
    if (at_least > 1)
        return at_least;
    return observation->cpu > 0 && observation->cpu_in_sight >= LEAST_CPU_IN_SIGHT * observation->cpu ? 1 : 0;
}

static cJSON *describe_timing(const Observation *observation, const Conditions *conditions)
{
    cJSON *observed = NULL;
    double load;
    json_set(&observed, "threads",
             conditions->threads_observed ? cJSON_CreateNumber(conditions->threads_observed)
                                          : cJSON_CreateString("unverified"));
    json_set(&observed, "pools", observation->pools ? json_copy(observation->pools) : cJSON_CreateString("unverified"));
    if (getloadavg(&load, 1) == 1)
        json_set_number(&observed, "load_average", round(load * 100) / 100);
    return observed;
}

static double rounded(double share)
{
    return round(share * 1000) / 1000;
}

void observation_apply(const Observation *observation, int threads, Result *result)
{
    Conditions *conditions = &result->conditions;
    conditions->threads_requested = threads;
    conditions->streams = observation->streams;
    conditions->left_running = observation->left_running;
    conditions->overridden = observation->instrumented != NULL;
    for (const cJSON *item = observation->metadata ? observation->metadata->child : NULL; item; item = item->next)
        json_set(&result->metadata, item->string, json_copy(item));
    if (observation->instrumented)
        json_set_string(&result->metadata, "instrumented", observation->instrumented);
    if (observation->wall <= 0)
        return;

    conditions->cpu_ratio = rounded(observation->cpu / observation->wall);
    conditions->threads_observed = threads_observed(observation, conditions->cpu_ratio);
    conditions->clock_step_ns = clock_step_ns();
    const MachineTimes *machine = &observation->machine;
    if (machine->total > 0) {
        /* A short run is given only the load that rounding cannot explain. */
        double rounding = observation->wall < SHORT_RUN_NS ? KERNEL_TICK_NS : 0;
        conditions->other_load = rounded(CLAMP((machine->busy - 2 * rounding) / machine->total, 0, 1));
        conditions->steal = rounded(CLAMP((machine->steal - rounding) / machine->total, 0, 1));
    }
    json_set(&result->metadata, "observed", describe_timing(observation, conditions));
}
