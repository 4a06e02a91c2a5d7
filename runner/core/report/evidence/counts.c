/* Rows of instruction counts. */
#include "core/report/evidence/counts.h"
#include "core/profile/functions.h"
#include "core/profile/listing.h"

#define SMALLEST_NAMED_SHARE 0.02 /* of the largest change of any function */

Estimate row_count(const ReportRow *row)
{
    Estimate count = {row->statistics[STATISTIC_P50].value, INFINITY, -INFINITY};
    for (size_t i = 0; i < row->readings->len; i++) {
        Estimate one = summary_count(&row_reading(row, i)->summary);
        count.low = fmin(count.low, one.low);
        count.high = fmax(count.high, one.high);
    }
    return count;
}

void row_judge_count(ReportRow *row, Estimate base, double smallest)
{
    Estimate head = row_count(row);
    Comparison *median = &row->statistics[STATISTIC_P50];
    median->base = base.value;
    median->ratio = count_ratio(base, head);
    median->verdict = count_verdict(base, head, smallest, row->result->better == BETTER_HIGHER);
    row->statistics[STATISTIC_P95].shown = row->statistics[STATISTIC_P99].shown = false;
    row_decide(row);
    if (row->verdict == VERDICT_INCONCLUSIVE)
        row_set_reason(row, COUNT_VARIES);
}

/* Those that moved the way of the whole come first, and among them the largest. */
static int by_part_in_change(const void *one, const void *other, void *way)
{
    double a = function_change(one) * *(double *)way, b = function_change(other) * *(double *)way;
    return (a > 0) != (b > 0) ? (b > 0) - (a > 0) : (fabs(b) > fabs(a)) - (fabs(b) < fabs(a));
}

static Stacks *counted_stacks(const Profile *profile)
{
    return profile && profile->unit == PROFILE_INSTRUCTIONS ? profile_stacks(profile, CALLS_TYPICAL) : NULL;
}

cJSON *count_functions(const Profile *base, const Profile *head, bool has_risen)
{
    g_autoptr(Stacks) before = counted_stacks(base), after = counted_stacks(head);
    if (!before || !after)
        return NULL;
    g_autoptr(GArray) costs = stacks_functions(after, before);
    double way = has_risen ? 1 : -1, largest = 0;
    g_array_sort_with_data(costs, by_part_in_change, &way);
    for (guint i = 0; i < costs->len; i++)
        largest = fmax(largest, fabs(function_change(&g_array_index(costs, FunctionCost, i))));
    for (guint i = costs->len; i-- > 0;)
        if (fabs(function_change(&g_array_index(costs, FunctionCost, i))) <= SMALLEST_NAMED_SHARE * largest)
            g_array_remove_index(costs, i);
    return top_functions(FUNCTIONS_CHANGED, costs, INSTRUCTIONS);
}

void row_list_count_changes(ReportRow *row, const Profile *base)
{
    const Comparison *median = &row->statistics[STATISTIC_P50];
    if (median->verdict == VERDICT_REGRESSED || median->verdict == VERDICT_IMPROVED)
        row->functions = count_functions(base, row->result->profile, median->value > median->base);
}
