/* Keeps, writes and adds up the causes of slow calls. */
#include "core/stats/causes.h"
#include "core/base/limits.h"
#include "core/stats/quantile.h"
#include <math.h>
#include <stdlib.h>

#define NS_PER_US 1e3
#define KEPT_ONE_IN 20
#define SLOWEST_ONE_IN 100
#define FEWEST_SLOWEST 5
#define SMALLEST_PART 0.02 /* of a call: less is not worth storing */
#define FEWEST_FAULTS 4
#define MOST_KEPT 250000 /* so that one request holds them */
#define SLOW_BY 0.1      /* of the median */

const char *const slow_call_names[SLOW_CALL_FIELDS] = {"index", "blocked_us", "preempted_us", "gc_us", "faults"};

static size_t kept_count(size_t n)
{
    return (n + KEPT_ONE_IN - 1) / KEPT_ONE_IN;
}

/* The median of a field over n calls, of which those not listed have 0. */
static uint32_t typical(const Causes *causes, size_t offset, size_t n, double *room)
{
    size_t unlisted = n - causes->count, middle = n / 2, field = offset / sizeof(uint32_t);
    if (unlisted > middle)
        return 0;
    for (size_t i = 0; i < causes->count; i++)
        room[i] = SLOW_CALL_FIELD(&causes->calls[i], field);
    sort_values(room, causes->count);
    return (uint32_t)room[middle - unlisted];
}

void causes_keep_slow(Causes *causes, const double *samples, size_t n, double *room)
{
    uint32_t blocked = causes->typical_blocked = typical(causes, offsetof(SlowCall, blocked), n, room);
    uint32_t faults = typical(causes, offsetof(SlowCall, faults), n, room);
    sort_into(room, samples, n);
    size_t kept = 0;
    for (size_t i = 0; i < causes->count; i++) {
        SlowCall call = causes->calls[i], worth = {.index = call.index};
        double least = SMALLEST_PART * samples[call.index] / NS_PER_US;
        worth.preempted = call.preempted > least ? call.preempted : 0;
        if (samples[call.index] >= room[n - kept_count(n)]) {
            worth.blocked = call.blocked > blocked + least ? call.blocked : 0;
            worth.gc = call.gc > least ? call.gc : 0;
            worth.faults = call.faults >= faults + FEWEST_FAULTS ? call.faults - faults : 0;
        }
        if (worth.preempted || worth.blocked || worth.gc || worth.faults)
            causes->calls[kept++] = worth;
    }
    causes->recorded &= kept <= MOST_KEPT;
    causes->count = causes->recorded ? kept : 0;
}

void causes_write(JsonWriter *out, const Causes *causes)
{
    if (!causes->recorded)
        return;
    json_begin_object(out, "slow_calls");
    if (causes->typical_blocked)
        json_int(out, "typical_blocked_us", causes->typical_blocked);
    for (size_t field = 0; field < SLOW_CALL_FIELDS; field++) {
        bool is_used = field == 0 && causes->count;
        for (size_t i = 0; i < causes->count && !is_used; i++)
            is_used = SLOW_CALL_FIELD(&causes->calls[i], field);
        if (!is_used)
            continue;
        json_begin_array(out, slow_call_names[field]);
        for (size_t i = 0; i < causes->count; i++)
            json_int(out, NULL, SLOW_CALL_FIELD(&causes->calls[i], field));
        json_end_array(out);
    }
    json_end_object(out);
}

bool causes_show_disturbance(const Causes *causes)
{
    for (size_t i = 0; causes && i < causes->count; i++)
        if (causes->calls[i].preempted)
            return true;
    return false;
}

void causes_discount(const Causes *causes, double *samples)
{
    for (size_t i = 0; i < causes->count; i++) {
        const SlowCall *call = &causes->calls[i];
        samples[call->index] = fmax(samples[call->index] - call->preempted * NS_PER_US, 0);
    }
}

static int by_index(const void *index, const void *call)
{
    size_t wanted = *(const size_t *)index, found = ((const SlowCall *)call)->index;
    return (wanted > found) - (wanted < found);
}

static SlowCall call_at(const Causes *causes, size_t index)
{
    const SlowCall *call = causes->count ? bsearch(&index, causes->calls, causes->count, sizeof *call, by_index) : NULL;
    return call ? *call : (SlowCall){0};
}

/* Divides what a call took beyond the median. */
static void divide_excess(const CausedSamples *from, SlowCall call, double excess, double parts[CAUSE_COUNT])
{
    double beyond_typical[CAUSE_COUNT] = {
        [CAUSE_CPU] = excess,
        [CAUSE_GC] = call.gc * NS_PER_US,
        [CAUSE_BLOCKED] = ((double)call.blocked - from->causes->typical_blocked) * NS_PER_US,
        [CAUSE_PREEMPTED] = call.preempted * NS_PER_US - (from->median - from->undisturbed_median)};
    for (Cause cause = CAUSE_PREEMPTED; cause > CAUSE_NONE; cause--)
        excess -= parts[cause] = fmin(fmax(beyond_typical[cause], 0), excess);
}

size_t causes_slowest_count(size_t n)
{
    return (size_t)fmin(fmax((double)n / SLOWEST_ONE_IN, FEWEST_SLOWEST), (double)kept_count(n));
}

TailCauses tail_causes(const CausedSamples *from)
{
    size_t n = from->n, calls = 0, slowest = causes_slowest_count(n);
    double p99 = quantile_sorted(from->sorted, n, 0.99), most = p99 - from->median;
    if (p99 < SHORTEST_WATCHED_NS)
        return (TailCauses){0};
    double sums[CAUSE_COUNT] = {0}, total = 0, faults = 0;
    for (size_t i = 0; i < n; i++) {
        double excess = from->samples[i] - from->median, parts[CAUSE_COUNT];
        if (from->samples[i] < from->sorted[n - slowest] || excess <= 0)
            continue;
        SlowCall call = call_at(from->causes, i);
        divide_excess(from, call, excess, parts);
        double weight = fmin(excess, most); /* so that one freak does not speak for the tail */
        for (Cause cause = CAUSE_CPU; cause < CAUSE_COUNT; cause++)
            sums[cause] += parts[cause] / excess * weight;
        total += weight;
        faults += call.faults;
        calls++;
    }
    if (!(total > 0) || isinf(total))
        return (TailCauses){0};
    /* Running totals are rounded, so that the shares add up. */
    long preempted = lround(100 * (sums[CAUSE_PREEMPTED] / total));
    long waiting = lround(100 * ((sums[CAUSE_PREEMPTED] + sums[CAUSE_BLOCKED]) / total));
    long with_gc = lround(100 * ((sums[CAUSE_PREEMPTED] + sums[CAUSE_BLOCKED] + sums[CAUSE_GC]) / total));
    return (TailCauses){true, (uint8_t)(waiting - preempted), (uint8_t)preempted, (uint8_t)(with_gc - waiting),
                        (uint32_t)fmin(faults / (double)calls, LIMIT_COUNT)};
}

Cause cause_of_sample(const CausedSamples *from, size_t index)
{
    double sample = from->samples[index], excess = sample - from->median, parts[CAUSE_COUNT] = {0};
    if (!from->causes->recorded || sample < SHORTEST_WATCHED_NS || excess <= SLOW_BY * from->median)
        return CAUSE_NONE;
    divide_excess(from, call_at(from->causes, index), excess, parts);
    Cause most = CAUSE_CPU;
    for (Cause cause = CAUSE_GC; cause < CAUSE_COUNT; cause++)
        most = parts[cause] > parts[most] ? cause : most;
    return most == CAUSE_PREEMPTED || sample >= from->sorted[from->n - kept_count(from->n)] ? most : CAUSE_NONE;
}
