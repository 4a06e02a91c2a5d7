/* The outcome of `tailmark ab`, for people and for programs. */
#pragma once
#include "history/paired_report.h"
#include <stdio.h>

void paired_show(FILE *to, const PairedRuns *runs);

/* The verdict and median ratio of the case that came out worst, and every case in "results". */
void paired_show_json(FILE *to, const PairedRuns *runs);
