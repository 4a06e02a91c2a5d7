/* A history as levels on a grid, with noise whose shape is learnt from the history itself. steps.c decides with it.
 * libm only, no shared state. */
#pragma once
#include <stdbool.h>

#define STEPS_WINDOW 256 /* the most values that one call looks at; longer histories are read in windows */
#define STEPS_SHORTEST 3 /* values at a new level before it counts as one */
#define STEPS_MOST (STEPS_WINDOW / STEPS_SHORTEST)

#define LEVELS_MOST 384

typedef struct {
    int n, levels;
    int cells[STEPS_WINDOW]; /* the level nearest to each value */
    double cells_per_noise;  /* how many levels make one standard deviation of the noise */
    /* Of a value that lies d levels below its true level, at [LEVELS_MOST + d]: the likelihood, and minus its log. */
    float likelihood[2 * LEVELS_MOST + 1], cost[2 * LEVELS_MOST + 1];
} LevelModel;

/* A history cut into stretches of one level: stretch i runs from starts[i] up to starts[i + 1]. */
typedef struct {
    int count;
    int starts[STEPS_MOST + 2];
} Stretches;

typedef struct {
    int level;
    double cost;
} LevelFit;

/* Lays a grid over n >= STEPS_SHORTEST logs whose noise is `noise` > 0, taken at first as normal with outliers. */
void level_model_init(LevelModel *model, const double *logs, int n, double noise);

/* Takes the shape of the noise (modes, tails, correlation) from what these stretches leave unexplained. */
void level_model_learn(LevelModel *model, const Stretches *stretches);

/* Cuts wherever the probability of a step nearby reaches `certainty`, if steps come at a rate of exp(-rarity). */
void level_model_cut(const LevelModel *model, double rarity, double certainty, Stretches *stretches);

/* The level that best explains `count` cells. */
LevelFit level_model_fit(const LevelModel *model, const int *cells, int count);
