/* Compares two builds so that a large suite fails by chance no more often than a small one. Each benchmark is another
 * chance of a false alarm, so among many a change counts only when fresh measurements show it again. */
#pragma once
#include "history/pairing.h"

/* As builds_compare, with the latest measurement of each benchmark. A change that did not show again is inconclusive,
 * and marked `unconfirmed`. One of a benchmark's measurements may be unclear if `allow_retry` is set. `among`
 * is the number of benchmarks in the whole comparison, where `first` picks only some of them, and else 0. */
GPtrArray *builds_confirm(const Build *base, const Build *head, const PairingPlan *first, guint among, bool allow_retry,
                          GError **error);
