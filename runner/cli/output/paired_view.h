/* The outcome of `tailmark ab`, for people and for programs. */
#pragma once
#include "history/paired_verdict.h"

/* Each prints an array of Pairing on standard output. */
void paired_show(const GPtrArray *pairings, bool of_suites);
/* The verdict and median ratio of the case that came out worst, and every case in "results". */
void paired_show_json(const GPtrArray *pairings);
