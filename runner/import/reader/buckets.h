/* Gathers any number of calls into a histogram of bounded size. Calls that are within 0.4% of each other may share a
 * bucket, whose edges are the least and the greatest that it was given. */
#pragma once
#include "core/stats/given.h"

typedef struct Buckets Buckets;

Buckets *buckets_new(void);
void buckets_free(Buckets *buckets);

/* Adds `count` >= 1 calls that lie from `low` to `high`, which are finite and not negative. */
void buckets_add(Buckets *buckets, double low, double high, size_t count);

/* How many calls have been added. */
size_t buckets_count(const Buckets *buckets);

/* The histogram, in which buckets that overlap have been joined. The caller frees its list. */
Given buckets_histogram(const Buckets *buckets);
