/* The suite of a series: the other times or rates of its metric that its runs measured. How far they moved together in
 * a run shows the speed of that run's host. Going by runs keeps shards, testbeds and CPU models apart. */
#pragma once
#include "analysis/changes/window.h"
#include "store/history/series.h"

/* What has been worked out of one project's suites, so that their members share the work. Its size is bounded. */
typedef struct Suites Suites;

Suites *suites_new(void);
void suites_free(Suites *suites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suites, suites_free)

/* Gives a window the shifts of its runs, which hold until the next call. They depend on the stored history alone. */
void window_add_suite(Db *db, Suites *suites, HistoryKey history, const Series *series, Window *window);

/* For each of these neighbouring points, how many times larger its host made its figures: what change detection divides
 * them by. NAN where that takes nothing out. The caller frees the array. */
double *host_factors(Db *db, HistoryKey history, const Series *series, const Points *points);
