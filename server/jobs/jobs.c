/* Background work: the table of jobs, and their threads. */
#include "jobs/jobs.h"
#include "base/log.h"
#include <pthread.h>
#include <stdatomic.h>

extern const Job analysis_job, webhook_job, retention_job;

static const Job *const jobs[] = {&analysis_job, &webhook_job, &retention_job};

typedef struct {
    const Job *job;
    const App *app;
    pthread_t thread;
} Worker;

static Worker workers[G_N_ELEMENTS(jobs)];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stop = PTHREAD_COND_INITIALIZER;
static atomic_bool stopping;

/* False once the server is stopping. */
static bool pause_for(int ms)
{
    gint64 end = g_get_monotonic_time() + ms * (gint64)1000;
    struct timespec deadline = {.tv_sec = end / G_USEC_PER_SEC, .tv_nsec = end % G_USEC_PER_SEC * 1000};
    pthread_mutex_lock(&lock);
    while (!stopping && pthread_cond_clockwait(&stop, &lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&lock);
    return !stopping;
}

static void *work(void *context)
{
    const Worker *worker = context;
    g_autofree char *last_message = NULL;
    while (pause_for(worker->job->interval_ms)) {
        g_autoptr(GError) error = NULL;
        worker->job->run(worker->app, &error);
        if (error && g_strcmp0(error->message, last_message) != 0)
            log_line("%s: %s", worker->job->name, error->message);
        g_free(last_message);
        last_message = error ? g_strdup(error->message) : NULL;
    }
    return NULL;
}

void jobs_start(const App *app)
{
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        workers[i] = (Worker){.job = jobs[i], .app = app};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) {
            log_line("%s: cannot start its thread", jobs[i]->name);
            workers[i].job = NULL;
        }
    }
}

bool jobs_stopping(void)
{
    return stopping;
}

void jobs_stop(void)
{
    pthread_mutex_lock(&lock);
    stopping = true;
    pthread_cond_broadcast(&stop);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        if (workers[i].job)
            pthread_join(workers[i].thread, NULL);
}
