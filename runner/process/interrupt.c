/* Ctrl-C, SIGTERM and SIGHUP as a flag. */
#include "process/interrupt.h"
#include <math.h>
#include <signal.h>

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction previous[G_N_ELEMENTS(signals)];
static volatile sig_atomic_t caught;
static int holds;
static double deadline_us = INFINITY;

static void catch_signal(int number)
{
    caught = 1;
}

void interrupt_hold(void)
{
    if (holds++)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        sigaction(signals[i], NULL, &previous[i]);
        if (previous[i].sa_handler != SIG_IGN) /* as under nohup */
            sigaction(signals[i], &(struct sigaction){.sa_handler = catch_signal}, NULL);
    }
}

void interrupt_release(void)
{
    if (--holds)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &previous[i], NULL);
}

void interrupt_set_deadline(double ns)
{
    deadline_us = (double)g_get_monotonic_time() + ns / 1e3;
}

bool interrupt_check(GError **error)
{
    if (!caught && (double)g_get_monotonic_time() > deadline_us)
        return fail(error, ERROR_UNAVAILABLE, "out of time");
    return !caught || fail(error, ERROR_UNAVAILABLE, "interrupted");
}
