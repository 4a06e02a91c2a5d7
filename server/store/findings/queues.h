/* How much work waits, in all projects. */
#pragma once
#include "store/db/db.h"

typedef struct {
    int64_t stretch, deliveries;
} QueueLengths;

QueueLengths queue_lengths(Db *db);
