/* A progress bar on standard error, drawn only on a terminal and at most ten times a second. */
#pragma once
#include <stddef.h>

/* A `total` of 0 means that the end is not known. */
void progress_show(const char *label, size_t done, size_t total);
/* Wipes the bar, if one is drawn. */
void progress_clear(void);
