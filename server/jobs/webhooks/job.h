/* What the job that sends messages tells of itself. */
#pragma once
#include <stdint.h>

typedef struct {
    uint64_t delivered, failed;
} TryCounts;

/* Of this process's tries to send a message. Safe on any thread. */
TryCounts notify_try_counts(void);
