/* Judges counts of instructions, which need one measurement of the base and no history of its noise. */
#pragma once
#include "core/report/report.h"

/* Gives a row that has readings its verdict against the base's count. `smallest` is the benchmark's own, or 0. */
void row_judge_count(ReportRow *row, Estimate base, double smallest);

/* The count of a row that has readings, with the range of all their samples. */
Estimate row_count(const ReportRow *row);

/* The functions behind a count's rise or fall, as top_functions gives them. NULL unless both profiles are of counts. */
cJSON *count_functions(const Profile *base, const Profile *head, bool has_risen);

/* Gives a row those functions, if its count has changed. `base` may be NULL. */
void row_list_count_changes(ReportRow *row, const Profile *base);
