/* Seeded random figures for the statistics' tests. */
#pragma once
#include <glib.h>
#include <math.h>

/* Above 0 and below 1. */
static inline double draw_uniform(GRand *random)
{
    return (g_rand_int(random) + 0.5) / 4294967296.0;
}

static inline double draw_normal(GRand *random)
{
    double radius = sqrt(-2 * log(draw_uniform(random)));
    return radius * cos(2 * G_PI * draw_uniform(random));
}

/* A factor around 1 whose log has deviation `sigma`. */
static inline double draw_factor(GRand *random, double sigma)
{
    return exp(sigma * draw_normal(random));
}
