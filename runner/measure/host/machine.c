/* Facts about this machine, from /proc and /sys. */
#include "measure/host/machine.h"
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The value of the first "KEY : VALUE" line. Reads no further, since the kernel is slow to describe every CPU. */
static char *cpu_field(const char *key)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[512], *value = NULL;
    while (file && !value && fgets(line, sizeof line, file)) {
        char *colon = strchr(line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        if (g_str_equal(g_strstrip(line), key))
            value = g_strdup(g_strstrip(colon + 1));
    }
    if (file)
        fclose(file);
    return value;
}

static char *cpu_model(void)
{
    static const char *const keys[] = {"model name", "cpu model", "cpu", "uarch"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        char *model = cpu_field(keys[i]);
        if (model && *model)
            return model;
        g_free(model);
    }
    /* 64-bit ARM gives numbers only. */
    g_autofree char *maker = cpu_field("CPU implementer");
    g_autofree char *part = cpu_field("CPU part");
    return maker && part ? g_strdup_printf("ARM %s part %s", maker, part) : NULL;
}

cJSON *machine_describe(void)
{
    struct utsname system = {0};
    uname(&system);
    g_autofree char *cpu = cpu_model();
    cJSON *machine = NULL;
    if (cpu)
        json_set_string(&machine, "cpu", cpu);
    json_set_string(&machine, "arch", system.machine);
    json_set_number(&machine, "cores", (double)sysconf(_SC_NPROCESSORS_ONLN));
    json_set_number(&machine, "memory", (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    g_autofree char *name = g_get_os_info(G_OS_INFO_KEY_NAME);
    g_autofree char *release = g_get_os_info(G_OS_INFO_KEY_VERSION_ID);
    g_autofree char *os = g_strjoin(" ", name ? name : system.sysname, release, NULL);
    json_set_string(&machine, "os", os);
    json_set_string(&machine, "kernel", system.release);
    json_set_string(&machine, "host", system.nodename);
    return machine;
}

char *machine_governor(void)
{
    char *text = NULL;
    if (!g_file_get_contents("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", &text, NULL, NULL))
        return NULL;
    return g_strstrip(text);
}

MachineTimes machine_times(void)
{
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STEAL, COLUMNS };
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return (MachineTimes){0};
    char line[256];
    char *at = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);

    double spent[COLUMNS] = {0}, total = 0, tick_ns = 1e9 / (double)sysconf(_SC_CLK_TCK);
    for (int i = 0; at && i < COLUMNS; i++) {
        spent[i] = g_ascii_strtod(at, &at) * tick_ns;
        total += spent[i];
    }
    return (MachineTimes){.total = total, .busy = spent[USER] + spent[NICE] + spent[SYSTEM], .steal = spent[STEAL]};
}

bool parse_cpus(const char *what, const char *text, cpu_set_t *cpus, GError **error)
{
    if (!text)
        return true;
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    CPU_ZERO(cpus);
    sched_getaffinity(0, sizeof allowed, &allowed);
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    for (char **range = ranges; *range; range++) {
        char *dash = strchr(*range, '-');
        if (dash)
            *dash = '\0';
        int first = 0, last = 0;
        if (!parse_count(what, g_strstrip(*range), 0, CPU_SETSIZE - 1, &first, error) ||
            !parse_count(what, dash ? dash + 1 : *range, first, CPU_SETSIZE - 1, &last, error))
            return false;
        for (int cpu = first; cpu <= last; cpu++) {
            if (!CPU_ISSET(cpu, &allowed))
                return fail(error, ERROR_INVALID, "%s: CPU %d is not one that this process may use", what, cpu);
            CPU_SET(cpu, cpus);
        }
    }
    return CPU_COUNT(cpus) > 0 || fail(error, ERROR_INVALID, "%s: names no CPU", what);
}
