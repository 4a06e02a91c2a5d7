/* Chooses cases by name and by tag expression. */
#pragma once
#include "measure/suite/suite.h"

/* A case must pass every part that is not NULL. */
typedef struct {
    char *const *patterns; /* IDs or labels, or globs of them; each must match some case */
    char *const *exact;    /* IDs */
    const char *tags;      /* "not slow and (io or size=small)" */
    const char *set;       /* the name of one of the suite's expressions */
} Selection;

/* Drops the other cases from the suite. Fails if none is left. */
bool selection_apply(const Selection *selection, Suite *suite, GError **error);
