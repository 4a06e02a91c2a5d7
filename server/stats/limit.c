/* The limit of one series. Real hosts are far from normal, so it comes from the quantiles of the series' own noise. */
#include "stats/limit.h"
#include <math.h>

#define USUAL_REACHES 1.17 /* one run in 40 or so passes this, and two in a row about one time in 700 */
#define RARE_REACHES 1.35
#define SLOWEST_LONE_HOST 0.36 /* one slow host may come again, but one freak job must not blind the gate */
#define AMPLE_HISTORY 30
/* A run must also exceed the newest past point by this share of its limit. On one host it takes more: that point may be
 * a step that looked like a slow host, and the new run may have met a slow host on top of it. */
#define SHARE_BEYOND_LAST 0.4
#define SHARE_BEYOND_LAST_HOST 0.75
#define AGREEING_RANGES 2.0 /* interquartile ranges: two runs with no spike are this close 19 times in 20 */
#define LONGEST_STREAK 10   /* runs on faster hosts than usual */
#define DEEPEST_STREAK 0.22
#define YOUNG_STEP_LIMITS 3.5
#define SURE_NOISES 6.0
#define SURE_MARGINS 2.5
#define SURE_FURTHEST 2.0
#define SURE_LEAST 0.2 /* even the quietest host has spikes of this size */

/* A level that rests on few points has noise of its own. */
static double level_widening(size_t points)
{
    return sqrt(1 + 2.0 / points);
}

static double noise_of(const Past *past, const Reach *reach, const LimitRule *rule)
{
    double usual = reach->usual;
    if (past->n < AMPLE_HISTORY) {
        /* A short history may by luck have strayed to one side only, and not far. */
        usual = fmax(usual, (past->above.usual + past->below.usual) / 2);
        usual *= 1 + (AMPLE_HISTORY - past->n) / (4.0 * past->n);
    }
    double rare = RARE_REACHES * fmax(reach->rare, fmin(reach->furthest, SLOWEST_LONE_HOST));
    double noise = fmax(USUAL_REACHES * usual, rule->rare ? rare : 0);
    return noise * rule->widening * level_widening(past->level_points);
}

/* One run in three may disagree, once there are four. */
static double agreed_value(const double *now, size_t count, Direction direction)
{
    double turned[GATE_MOST_REPEATS];
    for (size_t i = 0; i < count; i++)
        turned[i] = direction * now[i];
    sort_values(turned, count);
    return turned[(count - 1) / 3];
}

/* A limit wide enough for a tail's spikes would hide even a doubling. Two spikes are seldom equally high, unless that
 * height is common in the past. So if the runs agree on a value that at most one past run came near, they are no
 * spikes, and this returns the noise of the calm runs. Otherwise it returns infinity. */
static double noise_without_spikes(const Past *past, const double *now, size_t count, const LimitRule *rule)
{
    double range = quantile_sorted(past->strays, past->n, 0.75) - quantile_sorted(past->strays, past->n, 0.25);
    double width = AGREEING_RANGES * range * rule->widening, low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, now[i]);
        high = fmax(high, now[i]);
    }
    size_t near = 0;
    for (size_t i = 0; i < past->n; i++)
        near += fabs(past->level + past->strays[i] - (low + high) / 2) <= width / 2;
    return high - low <= width && near <= 1 ? width : INFINITY;
}

Excess excess_measure(const Past *past, const double *now, size_t count, Direction direction, const LimitRule *rule)
{
    const Reach *reach = direction == WORSE ? &past->above : &past->below;
    Excess excess = {.noise = noise_of(past, reach, rule), .margin = rule->margin, .repeated = count > 1};
    double level = direction * past->level, last = direction * past->last, limit = excess.noise + excess.margin;
    double recent = fmax(last, direction * past->before_last), furthest = reach->furthest;
    double dip = direction * past->earlier_level - level;
    bool exact = rule->exact && past->above.rare == 0 && past->below.rare == 0;
    if (!exact && past->level_points < LONGEST_STREAK && dip > 0 && dip < DEEPEST_STREAK)
        level += dip; /* brief and modest, so it may be luck with hosts: going back is no change */
    if (rule->against_last || last > level + limit) {
        /* A spike, or a step too young to be known as one. Either way the new run is not to blame for it. */
        furthest = fmin(furthest, reach->rare);
        level = last;
        excess.noise *= level_widening(1);
    } else if (rule->rare && fmin(last, direction * past->before_last) > level + reach->usual) {
        level = fmin(last, direction * past->before_last); /* two slow hosts in a row are less likely than a step */
    } else if (recent < level - fmax(YOUNG_STEP_LIMITS * limit, exact ? 0 : DEEPEST_STREAK)) {
        level = recent; /* two runs far on the other side: a young step that the new run may undo */
        excess.noise *= level_widening(1);
    }
    excess.level = direction * level;
    excess.distance = agreed_value(now, count, direction) - level;
    excess.sure =
        fmax(fmax(SURE_NOISES * excess.noise + SURE_MARGINS * excess.margin, SURE_FURTHEST * furthest), SURE_LEAST);
    if (rule->spiky && !rule->rare && past->n >= AMPLE_HISTORY && excess.level == past->level) {
        excess.noise = fmin(excess.noise, noise_without_spikes(past, now, count, rule));
        limit = excess.noise + excess.margin;
    }
    excess.least =
        fmax(rule->smallest, last - level + (rule->rare ? SHARE_BEYOND_LAST_HOST : SHARE_BEYOND_LAST) * limit);
    if (exact) {
        excess.margin = excess.sure = 0;
        excess.least = rule->smallest;
    }
    return excess;
}

double excess_limit(const Excess *excess, double correction)
{
    double widened = excess->noise * correction;
    if (excess->well_known)
        return fmax(fmax(hypot(widened, excess->margin), excess->noise + excess->margin), excess->least);
    return fmax(widened + excess->margin, excess->least);
}

Evidence excess_evidence(const Excess *excess, double correction)
{
    if (excess->distance <= excess_limit(excess, correction))
        return EVIDENCE_NONE;
    bool sure = excess->distance > excess->sure + excess->noise * (correction - 1);
    return excess->repeated || sure ? EVIDENCE_PROOF : EVIDENCE_SUSPECT;
}
