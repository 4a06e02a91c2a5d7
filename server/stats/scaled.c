/* Puts one figure on the gate's scale, and measures it against its own past. */
#include "stats/scaled.h"
#include "stats/noise.h"
#include <float.h>

#define TAIL_MARGIN 0.08
#define MOST_THIN_WIDENING 3.0 /* of the noise, for a run with fewer samples than its past had */

static double to_scale(const Scaled *scaled, double value)
{
    double sign = scaled->figure->higher_is_better ? -1 : 1;
    if (scaled->bend == 0)
        return sign * log(value > DBL_MIN ? value : DBL_MIN);
    return sign * asinh(fmax(-DBL_MAX, fmin(value / scaled->bend, DBL_MAX)));
}

double scaled_to_value(const Scaled *scaled, double level)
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

LimitRule figure_rule(const GateFigure *figure)
{
    return (LimitRule){
        .margin = figure->is_tail ? TAIL_MARGIN : MEDIAN_MARGIN,
        .smallest = log1p(figure->smallest > 0 ? figure->smallest : SMALLEST_CHANGE),
        .widening = fmin(sqrt(fmax(figure->thinness, 1)), MOST_THIN_WIDENING),
        .spiky = figure->is_tail,
        .exact = !figure->is_time,
        .against_last = figure->against_last,
    };
}

void measure_both_ways(const Past *model, const double *now, size_t count, LimitRule rule, Excess excess[2])
{
    for (int way = 0; way < 2; way++)
        excess[way] = excess_measure(model, now, count, directions[way], &rule);
}

void scale_figure(Scaled *scaled, GateFigure *figure)
{
    size_t n = figure->past_count < PAST_MOST ? figure->past_count : PAST_MOST;
    *scaled = (Scaled){.figure = figure, .past = figure->past + figure->past_count - n, .n = n};
    scaled->count = figure->now_count < GATE_MOST_REPEATS ? figure->now_count : GATE_MOST_REPEATS;
    scaled->bend = bend_of(scaled->past, n);
    for (size_t i = 0; i < n; i++)
        scaled->values[i] = to_scale(scaled, scaled->past[i].value);
    for (size_t i = 0; i < scaled->count; i++)
        scaled->now[i] = to_scale(scaled, figure->now[i].value);
    scaled->now_median = window_quantile(scaled->now, scaled->count, 0.5);
    scaled->model = past_model(scaled->values, n);
    measure_both_ways(&scaled->model, scaled->now, scaled->count, figure_rule(figure), scaled->raw);
    scaled->own[0] = scaled->raw[0];
    scaled->own[1] = scaled->raw[1];
}
