/* The limit of one series. Real hosts are far from normal, so it comes from the quantiles of the series' own noise. */
#include "stats/limit.h"
#include <math.h>

#define USUAL_REACHES 1.17 /* one run in 40 or so passes this, and two in a row about one time in 700 */
#define RARE_REACHES 1.4
#define FURTHEST_REACHES 1.3
#define SLOWEST_LONE_HOST 0.36 /* one slow host may come again, but one freak job must not blind the gate */
#define AMPLE_HISTORY 30
#define LONE_POINT_WIDENING 1.7 /* a level of one point is as noisy as the run held against it */
#define SHARE_BEYOND_LAST 0.4
#define LONGEST_STREAK 10 /* runs on faster hosts than usual */
#define DEEPEST_STREAK 0.22
#define YOUNG_STEP_LIMITS 3.5
#define SURE_NOISES 6.0
#define SURE_MARGINS 2.5
#define SURE_FURTHEST 2.0
#define SURE_LEAST 0.2 /* even the quietest host has spikes of this size */

static double noise_of(const Past *past, const Reach *reach, const LimitRule *rule)
{
    double usual = reach->usual;
    if (past->n < AMPLE_HISTORY) {
        /* A short history may by luck have strayed to one side only, and not far. */
        usual = fmax(usual, (past->above.usual + past->below.usual) / 2);
        usual *= 1 + (AMPLE_HISTORY - past->n) / (4.0 * past->n);
    }
    double rare = fmax(RARE_REACHES * reach->rare, FURTHEST_REACHES * fmin(reach->furthest, SLOWEST_LONE_HOST));
    double noise = fmax(USUAL_REACHES * usual, rule->rare ? rare : 0);
    return noise * rule->widening * sqrt(1 + 2.0 / past->level_points);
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
        excess.noise *= LONE_POINT_WIDENING;
    } else if (rule->rare && fmin(last, direction * past->before_last) > level + reach->usual) {
        level = fmin(last, direction * past->before_last); /* two slow hosts in a row are less likely than a step */
    } else if (recent < level - fmax(YOUNG_STEP_LIMITS * limit, exact ? 0 : DEEPEST_STREAK)) {
        level = recent; /* two runs far on the other side: a young step that the new run may undo */
        excess.noise *= LONE_POINT_WIDENING;
    }
    excess.level = direction * level;
    excess.distance = agreed_value(now, count, direction) - level;
    excess.least = fmax(rule->smallest, last - level + SHARE_BEYOND_LAST * limit);
    excess.sure =
        fmax(fmax(SURE_NOISES * excess.noise + SURE_MARGINS * excess.margin, SURE_FURTHEST * furthest), SURE_LEAST);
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
