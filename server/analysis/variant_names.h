/* What a benchmark's name and parameters say of its place among its variants. */
#pragma once
#include "store/history/series.h"

/* What the variants are listed under: the group, else the name up to its first argument. An argument is a part of the
 * name that begins with a digit, as in BM_copy/8 and test_sort[100]. The caller frees it. */
char *variants_name(const Series *series);

/* Whether it has a parameter or an argument to be plotted against. */
bool has_parameters(const Series *series);

/* Adds the name's arguments to `texts`, which takes them over, and leaves an ellipsis in the place of each. */
void take_arguments(GString *name, GPtrArray *texts);

/* Puts an ellipsis in place of the last word of the name that is `value`, if there is one. */
void blank_out(GString *name, const char *value);

/* A value such as 100, 4k, 64KB, 10 ms or 720p. */
typedef struct {
    double size;      /* NAN for any other text */
    const char *unit; /* empty for a plain number; else static, or part of the text */
} Magnitude;

Magnitude magnitude_of(const char *text);
