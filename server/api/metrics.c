/* The service's own figures, in Prometheus' text format. */
#include "api/metrics.h"
#include "jobs/webhooks/job.h"
#include <pthread.h>
#include <unistd.h>

#define STATUSES 600

static const double bounds[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10};
#define BUCKETS (G_N_ELEMENTS(bounds) + 1)

typedef struct {
    uint64_t by_status[STATUSES], by_bucket[BUCKETS];
    double seconds;
} RouteCounts;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *route_counts; /* from a Route to its RouteCounts */
static int64_t started;

__attribute__((constructor)) static void note_start(void)
{
    started = time_now();
    route_counts = g_hash_table_new(NULL, NULL);
}

void metrics_count_request(const Route *route, int status, double seconds)
{
    size_t bucket = 0;
    while (bucket < BUCKETS - 1 && seconds > bounds[bucket])
        bucket++;
    pthread_mutex_lock(&lock);
    RouteCounts *counts = g_hash_table_lookup(route_counts, route);
    if (!counts)
        g_hash_table_insert(route_counts, (void *)route, counts = g_new0(RouteCounts, 1));
    counts->by_status[CLAMP(status, 0, STATUSES - 1)]++;
    counts->by_bucket[bucket]++;
    counts->seconds += seconds;
    pthread_mutex_unlock(&lock);
}

void metric_begin(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metric_sample(GString *out, const char *name, const char *labels, double value)
{
    char number[NUMBER_TEXT_SIZE];
    g_string_append(out, name);
    if (labels)
        g_string_append_c(g_string_append(g_string_append_c(out, '{'), labels), '}');
    g_string_append_c(out, ' ');
    g_string_append_len(out, number, (gssize)number_text(number, value));
    g_string_append_c(out, '\n');
}

void metric_single(GString *out, const char *name, const char *type, const char *help, double value)
{
    metric_begin(out, name, type, help);
    metric_sample(out, name, NULL, value);
}

void metric_label(GString *labels, const char *name, const char *value)
{
    if (labels->len)
        g_string_append_c(labels, ',');
    g_string_append(g_string_append(labels, name), "=\"");
    for (const char *c = value; *c; c++) {
        if (*c == '\\' || *c == '"' || *c == '\n')
            g_string_append_c(labels, '\\');
        g_string_append_c(labels, *c == '\n' ? 'n' : *c);
    }
    g_string_append_c(labels, '"');
}

#define REQUESTS "tailmark_http_requests_total"
#define DURATION "tailmark_http_request_duration_seconds"
#define TRIES "tailmark_webhook_tries_total"

static void append_statuses(GString *out, const char *route, const RouteCounts *counts)
{
    for (int status = 0; status < STATUSES; status++) {
        g_autofree char *labels = counts->by_status[status] ? g_strdup_printf("%s,code=\"%d\"", route, status) : NULL;
        if (labels)
            metric_sample(out, REQUESTS, labels, (double)counts->by_status[status]);
    }
}

static void append_durations(GString *out, const char *route, const RouteCounts *counts)
{
    double count = 0;
    for (size_t i = 0; i < BUCKETS; i++) {
        char bound[NUMBER_TEXT_SIZE] = "+Inf";
        if (i < BUCKETS - 1)
            g_ascii_formatd(bound, sizeof bound, "%g", bounds[i]);
        g_autofree char *labels = g_strdup_printf("%s,le=\"%s\"", route, bound);
        count += (double)counts->by_bucket[i];
        metric_sample(out, DURATION "_bucket", labels, count);
    }
    metric_sample(out, DURATION "_sum", route, counts->seconds);
    metric_sample(out, DURATION "_count", route, count);
}

static void append_routes(GString *out, void (*append)(GString *, const char *, const RouteCounts *))
{
    GHashTableIter each;
    void *key, *counts;
    pthread_mutex_lock(&lock);
    for (g_hash_table_iter_init(&each, route_counts); g_hash_table_iter_next(&each, &key, &counts);) {
        const Route *route = key;
        g_autoptr(GString) labels = g_string_new(NULL);
        metric_label(labels, "method", route ? route->method : "other");
        metric_label(labels, "route", route ? route->path : "other");
        append(out, labels->str, counts);
    }
    pthread_mutex_unlock(&lock);
}

static void append_resources(GString *out)
{
    struct timespec cpu = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    metric_single(out, "process_cpu_seconds_total", "counter", "User and system CPU time.",
                  (double)cpu.tv_sec + (double)cpu.tv_nsec / 1e9);
    metric_single(out, "process_start_time_seconds", "gauge", "When the server started.", (double)started / 1000);
    g_autofree char *pages = NULL; /* the second figure counts the resident ones */
    if (g_file_get_contents("/proc/self/statm", &pages, NULL, NULL))
        metric_single(out, "process_resident_memory_bytes", "gauge", "Resident memory.",
                      g_ascii_strtod(strchrnul(pages, ' '), NULL) * (double)sysconf(_SC_PAGESIZE));
}

void metrics_append_process(GString *out)
{
    metric_begin(out, "tailmark_build_info", "gauge", "The server's version.");
    metric_sample(out, "tailmark_build_info", "version=\"" TAILMARK_VERSION "\"", 1);
    append_resources(out);
    metric_begin(out, REQUESTS, "counter", "Requests by route and status; 0 is a client that left first.");
    append_routes(out, append_statuses);
    metric_begin(out, DURATION, "histogram", "Time taken by requests.");
    append_routes(out, append_durations);
    TryCounts tries = webhook_try_counts();
    metric_begin(out, TRIES, "counter", "Tries to send a webhook message.");
    metric_sample(out, TRIES, "outcome=\"delivered\"", (double)tries.delivered);
    metric_sample(out, TRIES, "outcome=\"failed\"", (double)tries.failed);
}
