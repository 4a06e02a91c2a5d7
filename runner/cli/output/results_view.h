/* Fresh results as a person reads them. */
#pragma once
#include "core/report/render_text.h"
#include <stdio.h>

/* One result in full, or a table of several; then budgets, and each caveat once. */
void results_show(FILE *to, const Run *run);

/* Two parts of that: each budget's verdict, and the warning on a result whose refusal was `overridden`. */
void result_show_budgets(FILE *to, const Result *result);
void result_show_override(FILE *to, const Result *result);

/* Says on standard error why a case failed, if it did. Gives whether it did, or how many did. */
bool result_note_failure(const Result *result);
guint results_note_failures(const Run *run);
