/* The counters of the job that sends webhooks, for /metrics. */
#pragma once
#include <stdint.h>

typedef struct {
    uint64_t delivered, failed;
} TryCounts;

/* Of this process's tries to send a message. Safe on any thread. */
TryCounts webhook_try_counts(void);
