/* Compares two builds so that a large suite fails by chance no more often than a small one. Each benchmark is another
 * chance of a false alarm, so among many a change counts only when fresh measurements show it again. */
#pragma once
#include "history/pairing.h"

/* As builds_compare, with the latest measurement of each benchmark. A change that did not show again is inconclusive,
 * and marked `unconfirmed`. One of a benchmark's measurements may be unclear if `allow_retry` is set. */
GPtrArray *builds_compare_confirmed(const Build *base, const Build *head, int usual_pairs, bool allow_retry,
                                    GError **error);
