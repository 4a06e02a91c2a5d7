/* The flag that ends background work. */
#include "base/stopping.h"
#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stop = PTHREAD_COND_INITIALIZER;
static atomic_bool stopping;

void server_begin_stopping(void)
{
    pthread_mutex_lock(&lock);
    stopping = true;
    pthread_cond_broadcast(&stop);
    pthread_mutex_unlock(&lock);
}

bool server_is_stopping(void)
{
    return stopping;
}

bool server_pause(int ms)
{
    gint64 end = g_get_monotonic_time() + ms * (gint64)1000;
    struct timespec deadline = {.tv_sec = end / G_USEC_PER_SEC, .tv_nsec = end % G_USEC_PER_SEC * 1000};
    pthread_mutex_lock(&lock);
    while (!stopping && pthread_cond_clockwait(&stop, &lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&lock);
    return !stopping;
}
