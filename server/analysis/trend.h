/* How a branch's benchmarks have moved since one of its commits, one by one and as an index. */
#pragma once
#include "analysis/changes/families.h"
#include "core/stats/statistic.h"
#include "store/history/commit_names.h"

#define TREND_STEPS 48 /* the most commits at which a trend is given */

typedef struct {
    const SeriesStatus *status; /* of the family's newest series */
    double path[TREND_STEPS];   /* its figure over its first one, at each milestone; NAN before it was measured */
    double ratio;               /* the last of those */
    double value;               /* its newest figure */
    double cost;                /* the log of the ratio, turned so that above 0 is worse */
    bool has_moved;             /* by more than its noise and its smallest change */
} BenchmarkTrend;

typedef struct {
    GArray *benchmarks;        /* of BenchmarkTrend, the worst first */
    double index[TREND_STEPS]; /* the geometric mean of their paths, where above 1 is worse; NAN with no benchmarks */
} Trend;

/* Follows each Family of `families` along 1 to TREND_STEPS `milestones`, and borrows from it. One that has no two
 * figures above zero to compare is left out. */
Trend trend_follow(Db *db, int64_t project, int64_t branch, const GPtrArray *families, const GArray *milestones,
                   Statistic statistic);
void trend_clear(Trend *trend);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trend, trend_clear)
