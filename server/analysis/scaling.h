/* How a benchmark scales: the newest results of its variants, as curves along one parameter. */
#pragma once
#include "analysis/changes/families.h"

/* One value of the parameter. */
typedef struct {
    const char *text;
    double size; /* NAN unless all values are sizes of one kind */
    guint place; /* among the stops */
} Stop;

typedef struct {
    const Family *family;
    const Stop *stop;
    bool old; /* the other variants have gone on without it */
} CurvePoint;

/* The variants that differ in that parameter alone. */
typedef struct {
    char *label;    /* what sets it apart from the other curves; empty for an only one */
    GArray *points; /* of CurvePoint, in the order of their stops */
} Curve;

typedef struct {
    char *name;
    GPtrArray *metrics;                 /* of texts */
    GPtrArray *units;                   /* of texts: those of the metric. One axis can hold only one. */
    GPtrArray *parameters;              /* of texts; the one with the most values first */
    const char *metric, *unit, *across; /* NULL where there is nothing to plot */
    GPtrArray *stops;                   /* of Stop: by size, else as first measured, and never by result */
    GPtrArray *curves;                  /* of Curve, as first measured */
    guint left_out;                     /* variants without the parameter */
    GPtrArray *variants;                /* owns the texts */
} Scaling;

/* What is asked for. For a NULL, and a metric, unit or parameter that the variants lack, the first is taken. */
typedef struct {
    const char *name; /* as variants_name gives it */
    const char *metric, *unit, *across;
} ScalingChoice;

/* It borrows from `families`, which are those of the branch. Never NULL. */
Scaling *scaling_find(Db *db, int64_t project, int64_t branch, const Families *families, ScalingChoice choice);
void scaling_free(Scaling *scaling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scaling, scaling_free)
