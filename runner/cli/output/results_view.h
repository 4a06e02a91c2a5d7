/* Fresh results as a person reads them. */
#pragma once
#include "core/report/render_text.h"
#include <stdio.h>

/* One result in full, or a table of several; then budgets, and each caveat once. */
void results_show(FILE *to, const Run *run);

/* Two parts of that: each budget's verdict, and whether a refusal was overridden, which is also returned. */
void results_show_budgets(FILE *to, const Run *run);
bool results_show_override(FILE *to, const Run *run);

/* Says on standard error why each failed case failed. Gives their number. */
guint results_note_failures(const Run *run);
