/* Judges many figures at once: takes out what each suite did together, judges that and the rest each by its own past,
 * and corrects for the number of figures. */
#include "stats/gate.h"
#include "stats/host_effect.h"
#include "stats/limit.h"
#include "stats/noise.h"
#include <float.h>
#include <math.h>
#include <stdlib.h>

#define MEDIAN_MARGIN 0.025
#define TAIL_MARGIN 0.08
#define MOST_THIN_WIDENING 3.0
#define FOLLOWER_SCATTER 0.7  /* a figure follows its suite if that leaves less than this share of its scatter */
#define SENSITIVITY_FEWEST 20 /* past runs; fewer would fit their noise */
#define SENSITIVITY_GAIN 10.0 /* an F ratio, which chance reaches about one time in 400 */
#define ALIKE_NOISE 1.6
#define UNCORRECTED_FIGURES 3.0
#define CORRECTION_SLOPE 0.15
#define NORMAL_95_OVER_USUAL 1.34

/* A figure in logs, turned so that greater is worse. */
typedef struct {
    GateFigure *figure;
    const JobValue *past;
    size_t n, count;
    double values[PAST_MOST], now[GATE_MOST_REPEATS];
    double bend; /* 0 for plain logs; else the size below which the scale is straight, so that zero has a place */
    Past model;
    bool follows;          /* the suite, whose shifts are then taken out of `own` */
    bool host_unknown;     /* so `own` allows for the rare slow ones */
    Excess raw[2], own[2]; /* towards worse, and towards better */
    Evidence suite[2];
    double suite_distance[2];
} Scaled;

static const Direction directions[2] = {WORSE, BETTER};

static double to_scale(const Scaled *scaled, double value)
{
    double sign = scaled->figure->higher_is_better ? -1 : 1;
    if (scaled->bend == 0)
        return sign * log(value > DBL_MIN ? value : DBL_MIN);
    return sign * asinh(fmax(-DBL_MAX, fmin(value / scaled->bend, DBL_MAX)));
}

static double from_scale(const Scaled *scaled, double level)
{
    double turned = scaled->figure->higher_is_better ? -level : level;
    double value = scaled->bend == 0 ? exp(turned) : sinh(turned) * scaled->bend;
    for (size_t i = 0; i < scaled->n; i++)
        if (scaled->values[i] == level)
            return scaled->past[i].value; /* spares it the rounding of logs */
    return value;
}

static double bend_of(const JobValue *past, size_t n)
{
    double size = 0;
    bool positive = true;
    for (size_t i = 0; i < n; i++) {
        positive &= past[i].value > 0;
        size += fabs(past[i].value) / n;
    }
    return positive ? 0 : fmax(size / 4, DBL_EPSILON);
}

static LimitRule rule_of(const GateFigure *figure)
{
    return (LimitRule){
        .margin = figure->is_tail ? TAIL_MARGIN : MEDIAN_MARGIN,
        .smallest = log1p(smallest_change(figure->smallest)),
        .widening = fmin(sqrt(fmax(figure->thinness, 1)), MOST_THIN_WIDENING),
        .exact = !figure->is_time,
        .against_last = figure->against_last,
    };
}

static void measure_both_ways(const Past *model, const double *now, size_t count, LimitRule rule, Excess excess[2])
{
    for (int way = 0; way < 2; way++)
        excess[way] = excess_measure(model, now, count, directions[way], &rule);
}

static void scale_figure(Scaled *scaled, GateFigure *figure)
{
    size_t n = figure->past_count < PAST_MOST ? figure->past_count : PAST_MOST;
    *scaled = (Scaled){.figure = figure, .past = figure->past + figure->past_count - n, .n = n};
    scaled->count = figure->now_count < GATE_MOST_REPEATS ? figure->now_count : GATE_MOST_REPEATS;
    scaled->bend = bend_of(scaled->past, n);
    for (size_t i = 0; i < n; i++)
        scaled->values[i] = to_scale(scaled, scaled->past[i].value);
    for (size_t i = 0; i < scaled->count; i++)
        scaled->now[i] = to_scale(scaled, figure->now[i].value);
    scaled->model = past_model(scaled->values, n);
    measure_both_ways(&scaled->model, scaled->now, scaled->count, rule_of(figure), scaled->raw);
    scaled->own[0] = scaled->raw[0];
    scaled->own[1] = scaled->raw[1];
}

/* Neighbouring figures that ran together. */
typedef struct {
    Scaled *members;
    size_t size;
    JobShift *effects;
    size_t jobs;
} Suite;

static bool shapes_suite(const Scaled *member)
{
    return !member->figure->is_tail && member->bend == 0;
}

static bool find_effects(Suite *suite)
{
    JobShift *shifts = malloc(suite->size * (PAST_MOST + GATE_MOST_REPEATS) * sizeof *shifts);
    if (!shifts)
        return false;
    size_t n = 0;
    for (const Scaled *member = suite->members; member < suite->members + suite->size; member++) {
        if (!shapes_suite(member))
            continue;
        double centre = window_quantile(member->values, member->n, 0.5);
        for (size_t i = 0; i < member->n; i++)
            shifts[n++] = (JobShift){member->past[i].job, member->values[i] - centre};
        for (size_t i = 0; i < member->count; i++)
            shifts[n++] = (JobShift){member->figure->now[i].job, member->now[i] - centre};
    }
    suite->effects = shifts;
    suite->jobs = host_effects_reduce(shifts, n);
    return true;
}

static const JobShift *effect_of(const Suite *suite, const JobValue *value)
{
    return host_effect_find(suite->effects, suite->jobs, value->job);
}

/* A repeat of only the suspects cannot show its host's speed, since all of them may truly be slow. */
static const JobShift *repeat_effect(const Suite *suite, const JobValue *repeat, const JobShift *first)
{
    const JobShift *effect = effect_of(suite, repeat);
    return effect && 2 * effect->count > first->count ? effect : NULL;
}

static Past model_without_shifts(const double *values, const double *shifts, size_t n, double sensitivity)
{
    double rest[PAST_MOST];
    for (size_t i = 0; i < n; i++)
        rest[i] = values[i] - sensitivity * shifts[i];
    return past_model(rest, n);
}

/* A slow host costs some benchmarks more than others. Returns the share of the suite's shifts that leaves the least
 * noise in this one, with the model of what is left. */
static double fit_member(const double *values, const double *shifts, size_t n, Past *model)
{
    *model = model_without_shifts(values, shifts, n, 1);
    double sensitivity = n >= SENSITIVITY_FEWEST ? host_sensitivity(values, shifts, n) : 1;
    if (sensitivity == 1)
        return 1;
    Past fitted = model_without_shifts(values, shifts, n, sensitivity);
    if ((model->scatter - fitted.scatter) * n <= SENSITIVITY_GAIN * fitted.scatter)
        return 1;
    *model = fitted;
    return sensitivity;
}

/* Judges a member by what is left once its suite's shifts are taken out, if its past shows that it follows them. */
static void separate_member(const Suite *suite, Scaled *member, double usual_shift)
{
    const JobValue *repeats = member->figure->now;
    const JobShift *first = effect_of(suite, repeats);
    double values[PAST_MOST], shifts[PAST_MOST], now[GATE_MOST_REPEATS];
    size_t n = 0;
    for (size_t i = 0; i < member->n; i++) {
        const JobShift *effect = effect_of(suite, &member->past[i]);
        if (effect) {
            values[n] = member->values[i];
            shifts[n++] = effect->shift;
        }
    }
    if (!first || member->bend != 0 || n < PAST_FEWEST || !effect_of(suite, &member->past[member->n - 1]))
        return;
    Past model;
    double sensitivity = fit_member(values, shifts, n, &model);
    member->follows = model.scatter < FOLLOWER_SCATTER * member->model.scatter;
    if (!member->follows)
        return;
    for (size_t i = 0; i < member->count; i++) {
        const JobShift *effect = repeat_effect(suite, &repeats[i], first);
        double assumed = repeats[i].other_host ? fmax(first->shift, usual_shift) : first->shift;
        now[i] = member->now[i] - sensitivity * (effect ? effect->shift : assumed);
    }
    LimitRule rule = rule_of(member->figure);
    rule.exact = false;
    measure_both_ways(&model, now, member->count, rule, member->own);
}

static Verdict verdict_of(const Evidence evidence[2])
{
    if (evidence[0] != EVIDENCE_NONE)
        return evidence[0] == EVIDENCE_PROOF ? VERDICT_REGRESSED : VERDICT_INCONCLUSIVE;
    return evidence[1] == EVIDENCE_PROOF ? VERDICT_IMPROVED : VERDICT_PASS;
}

/* The member whose jobs stand for the suite's: that with the most repeats, and then the longest past. */
static const Scaled *fullest_member(const Suite *suite)
{
    const Scaled *best = suite->members;
    for (const Scaled *member = best; member < suite->members + suite->size; member++)
        if (member->count > best->count || (member->count == best->count && member->n > best->n))
            best = member;
    return best;
}

static const GateOutcome not_judged = {VERDICT_NO_BASELINE, .base = NAN, .ratio = {NAN, NAN, NAN}, .tolerance = NAN};

static GateOutcome judge_suite(const Suite *suite)
{
    const Scaled *guide = fullest_member(suite);
    const JobShift *first = effect_of(suite, guide->figure->now);
    double values[PAST_MOST], now[GATE_MOST_REPEATS];
    size_t n = 0, count = 0;
    for (size_t i = 0; i < guide->n; i++) {
        const JobShift *effect = effect_of(suite, &guide->past[i]);
        if (effect)
            values[n++] = effect->shift;
    }
    if (!first || n < PAST_FEWEST)
        return not_judged;
    LimitRule rule = {.margin = MEDIAN_MARGIN,
                      .smallest = log1p(SMALLEST_CHANGE),
                      .widening = 1,
                      .rare = true,
                      .against_last = guide->figure->against_last};
    for (size_t i = 0; i < guide->count; i++) {
        const JobShift *effect = repeat_effect(suite, &guide->figure->now[i], first);
        if (effect) {
            now[count++] = effect->shift;
            rule.rare &= !guide->figure->now[i].other_host;
        }
    }
    Past model = past_model(values, n);
    Excess excess[2];
    measure_both_ways(&model, now, count, rule, excess);
    Evidence evidence[2] = {excess_evidence(&excess[0], 1), excess_evidence(&excess[1], 1)};
    for (Scaled *member = suite->members; member < suite->members + suite->size; member++) {
        separate_member(suite, member, model.level);
        for (int way = 0; way < 2 && shapes_suite(member); way++) {
            member->suite[way] = evidence[way];
            member->suite_distance[way] = excess[way].distance;
        }
    }
    GateOutcome outcome = not_judged;
    outcome.verdict = verdict_of(evidence);
    double shift = median_of(now, count) - excess[outcome.verdict == VERDICT_IMPROVED].level;
    outcome.ratio.value = exp(guide->figure->higher_is_better ? -shift : shift);
    return outcome;
}

/* Each member's noise is measured on few runs. Where it is within chance of its suite's, the two are averaged. */
static bool pool_noise(const Suite *suite, int way)
{
    double *noises = malloc(suite->size * sizeof *noises);
    if (!noises)
        return false;
    size_t n = 0;
    for (const Scaled *member = suite->members; member < suite->members + suite->size; member++)
        if (shapes_suite(member))
            noises[n++] = member->own[way].noise;
    double typical = n >= SUITE_FEWEST ? median_of(noises, n) : 0;
    bool alike = typical > 0 && quantile_sorted(noises, n, 0.75) < ALIKE_NOISE * quantile_sorted(noises, n, 0.25);
    free(noises);
    for (Scaled *member = suite->members; alike && member < suite->members + suite->size; member++) {
        Excess *own = &member->own[way];
        if (shapes_suite(member) && fabs(log(own->noise / typical)) < log(ALIKE_NOISE)) {
            own->noise = sqrt(own->noise * typical);
            own->well_known = !member->follows; /* where hosts matter, the next may be unlike any so far */
        }
    }
    return true;
}

/* With no suite to show the host's speed, a repeat in the same job cannot clear a slow host. */
static void allow_for_slow_hosts(const Suite *suite)
{
    for (Scaled *member = suite->members; member < suite->members + suite->size; member++) {
        if (!member->figure->same_job)
            continue;
        LimitRule rule = rule_of(member->figure);
        rule.rare = member->host_unknown = true;
        measure_both_ways(&member->model, member->now, member->count, rule, member->own);
    }
}

static bool judge_suites(Scaled *all, size_t count, GateOutcome *worst)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && all[end].figure->suite == all[first].figure->suite)
            end++;
        Suite suite = {all + first, end - first};
        if (all[first].figure->suite == 0)
            continue;
        if (!find_effects(&suite))
            return false;
        GateOutcome outcome = judge_suite(&suite);
        *worst = outcome.verdict > worst->verdict ? outcome : *worst;
        free(suite.effects);
        if (outcome.verdict == VERDICT_NO_BASELINE)
            allow_for_slow_hosts(&suite);
        if (!pool_noise(&suite, 0) || !pool_noise(&suite, 1))
            return false;
    }
    return true;
}

/* A follower's last point may stand out only because its host was slow, so its level is the one to go by. */
static double follower_level(const Scaled *scaled)
{
    return scaled->figure->against_last ? scaled->model.last : scaled->model.level;
}

/* A figure that stood still while its suite moved the other way has not changed. */
static Evidence own_evidence(const Scaled *scaled, int way, double correction)
{
    const Excess *raw = &scaled->raw[way], *own = &scaled->own[way];
    if (scaled->follows) {
        double moved = raw->distance + directions[way] * (raw->level - follower_level(scaled));
        if (moved <= (scaled->suite[!way] == EVIDENCE_NONE ? rule_of(scaled->figure).smallest : excess_limit(own, 1)))
            return EVIDENCE_NONE;
    }
    return excess_evidence(own, correction);
}

/* Limits widen with the number of figures for each one that passes its limit, as in control of the false discovery
 * rate: a lone outlier among many needs strong proof, and a broad change no more than a benchmark on its own. */
static double find_correction(const Scaled *all, size_t count, int way)
{
    for (size_t found = count, before = 0;;) {
        double correction = 1 + CORRECTION_SLOPE * log(fmax(count / fmax(found, 1) / UNCORRECTED_FIGURES, 1));
        before = found;
        found = 0;
        for (size_t i = 0; i < count; i++)
            found += own_evidence(&all[i], way, correction) != EVIDENCE_NONE;
        if (found >= before)
            return correction;
    }
}

/* A suite's verdict falls on the members that clearly moved with it, and on the half that moved most if none did. */
static bool moved_with_suite(const Scaled *scaled, int way, bool broadly)
{
    double distance = scaled->raw[way].distance;
    if (scaled->suite[way] == EVIDENCE_NONE || distance <= rule_of(scaled->figure).smallest)
        return false;
    if (broadly)
        return distance >= scaled->suite_distance[way];
    return distance > fmax(excess_limit(&scaled->own[way], 1), scaled->suite_distance[way] / 2);
}

static void describe(Scaled *scaled, double correction)
{
    GateOutcome *outcome = &scaled->figure->outcome;
    double values[GATE_MOST_REPEATS];
    for (size_t i = 0; i < scaled->count; i++)
        values[i] = scaled->figure->now[i].value;
    double value = median_of(values, scaled->count);
    int way = outcome->verdict == VERDICT_IMPROVED;
    /* A pass is shown against whichever level explains it. */
    if (outcome->verdict == VERDICT_PASS)
        way = fabs(scaled->raw[1].distance) < fabs(scaled->raw[0].distance) && scaled->raw[0].distance < 0;
    bool alone = scaled->follows && outcome->verdict != VERDICT_PASS && !outcome->with_suite;
    double level = alone ? follower_level(scaled) : scaled->raw[way].level;
    outcome->base = from_scale(scaled, level);
    outcome->ratio.value = value == outcome->base ? 1 : outcome->base != 0 ? value / outcome->base : NAN;
    outcome->tolerance = scaled->bend == 0 ? expm1(excess_limit(&scaled->own[0], correction)) : NAN;
    if (scaled->bend == 0) {
        double reach = (scaled->model.above.usual + scaled->model.below.usual) / 2;
        double base_points = level == scaled->model.level ? scaled->model.level_points : 1;
        double spread = exp(NORMAL_95_OVER_USUAL * reach * sqrt(1 + 1 / base_points));
        outcome->ratio.low = outcome->ratio.value / spread;
        outcome->ratio.high = outcome->ratio.value * spread;
    }
}

static void conclude(Scaled *all, size_t count)
{
    double corrections[2];
    bool broadly[2] = {true, true};
    for (int way = 0; way < 2; way++) {
        corrections[way] = find_correction(all, count, way);
        for (size_t i = 0; i < count; i++)
            broadly[way] &= !moved_with_suite(&all[i], way, false);
    }
    for (Scaled *scaled = all; scaled < all + count; scaled++) {
        GateOutcome *outcome = &scaled->figure->outcome;
        Evidence evidence[2];
        for (int way = 0; way < 2; way++) {
            evidence[way] = own_evidence(scaled, way, corrections[way]);
            if (scaled->suite[way] > evidence[way] && moved_with_suite(scaled, way, broadly[way])) {
                evidence[way] = scaled->suite[way];
                outcome->with_suite = true;
            }
        }
        outcome->maybe_host = scaled->host_unknown && evidence[0] == EVIDENCE_NONE &&
                              excess_evidence(&scaled->raw[0], corrections[0]) != EVIDENCE_NONE;
        if (outcome->maybe_host)
            evidence[0] = EVIDENCE_SUSPECT;
        outcome->verdict = verdict_of(evidence);
        outcome->suspect = outcome->verdict == VERDICT_INCONCLUSIVE;
        outcome->promising = outcome->verdict == VERDICT_PASS && evidence[1] == EVIDENCE_SUSPECT;
        describe(scaled, corrections[0]);
    }
    /* Only a repeat of the whole suite can confirm what the whole suite did. */
    for (Scaled *scaled = all; scaled < all + count; scaled++) {
        GateOutcome *outcome = &scaled->figure->outcome;
        if (scaled->suite[0] == EVIDENCE_SUSPECT && outcome->verdict == VERDICT_PASS && scaled->count == 1) {
            outcome->verdict = VERDICT_INCONCLUSIVE;
            outcome->suspect = outcome->with_suite = true;
        }
    }
}

bool gate_judge(GateFigure *figures, size_t count, GateOutcome *suite)
{
    *suite = not_judged;
    size_t judged = 0;
    for (size_t i = 0; i < count; i++) {
        figures[i].outcome = not_judged;
        judged += figures[i].past_count >= PAST_FEWEST && figures[i].now_count > 0;
    }
    if (judged == 0)
        return true;
    Scaled *all = malloc(judged * sizeof *all);
    if (!all)
        return false;
    judged = 0;
    for (size_t i = 0; i < count; i++)
        if (figures[i].past_count >= PAST_FEWEST && figures[i].now_count > 0)
            scale_figure(&all[judged++], &figures[i]);
    bool done = judge_suites(all, judged, suite);
    if (done)
        conclude(all, judged);
    free(all);
    return done;
}

GateOutcome gate_judge_newest(const double *values, size_t n, GateFigure settings)
{
    if (n <= PAST_FEWEST)
        return not_judged;
    JobValue points[PAST_MOST + 1];
    size_t count = n > PAST_MOST ? PAST_MOST + 1 : n;
    for (size_t i = 0; i < count; i++)
        points[i] = (JobValue){values[n - count + i]};
    settings.past = points;
    settings.past_count = count - 1;
    settings.now = points + count - 1;
    settings.now_count = 1;
    settings.outcome = not_judged;
    Scaled scaled;
    scale_figure(&scaled, &settings);
    conclude(&scaled, 1);
    return settings.outcome;
}
