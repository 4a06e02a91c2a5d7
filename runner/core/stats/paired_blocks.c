/* Pairing cancels what the machine does, but not a process that is a little slow for its whole life, by where its code
 * and data happen to lie. So each pair of processes also counts as one observation, under Student's t. */
#include "core/stats/paired_blocks.h"
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct {
    double interval, verdict; /* two-sided 95% and 99% */
} Critical;

/* By degrees of freedom. Beyond the table its last row stands, which errs on the safe side. */
static Critical critical_values(size_t freedom)
{
    static const Critical table[] = {{12.71, 63.66}, {4.303, 9.925}, {3.182, 5.841}, {2.776, 4.604}, {2.571, 4.032},
                                     {2.447, 3.707}, {2.365, 3.499}, {2.306, 3.355}, {2.262, 3.250}};
    size_t rows = sizeof table / sizeof *table;
    return table[(freedom < rows ? freedom : rows) - 1];
}

double blocks_critical_value(size_t blocks)
{
    return critical_values(blocks - 1).verdict;
}

/* `room` holds n values. The median is that of the pairs' own ratios, which a busy machine disturbs least. */
static double log_ratio(const double *a, const double *b, size_t n, double q, double *room)
{
    if (q == 0.5) {
        for (size_t i = 0; i < n; i++)
            room[i] = a[i] == b[i] ? 0 : log(fmax(b[i], 1) / fmax(a[i], 1));
        sort_values(room, n);
        return quantile_sorted(room, n, q);
    }
    sort_into(room, a, n);
    double base = quantile_sorted(room, n, q);
    sort_into(room, b, n);
    return log(fmax(quantile_sorted(room, n, q), 1) / fmax(base, 1));
}

Paired paired_compare_blocks(const double *a, const double *b, size_t n, size_t blocks, double q, double smallest)
{
    Paired paired = paired_compare(a, b, n, q, smallest);
    if (blocks < 2 || blocks >= n || isnan(paired.ratio.value))
        return paired;
    double *room = malloc((n / blocks + 1) * sizeof *room);
    if (!room)
        return (Paired){PAIRED_INCONCLUSIVE, {paired.ratio.value, NAN, NAN}};
    double sum = 0, squares = 0, count = (double)blocks;
    for (size_t block = 0; block < blocks; block++) {
        size_t start = n * block / blocks, end = n * (block + 1) / blocks;
        double value = log_ratio(a + start, b + start, end - start, q, room);
        sum += value;
        squares += value * value;
    }
    free(room);

    double mean = sum / count, error = sqrt(fmax(squares - sum * mean, 0) / (count - 1) / count);
    Critical critical = critical_values(blocks - 1);
    Estimate *ratio = &paired.ratio;
    double reach = exp(critical.interval * error);
    if (ratio->low > ratio->value / reach)
        ratio->low = ratio->value / reach;
    if (ratio->high < ratio->value * reach)
        ratio->high = ratio->value * reach;
    bool holds = paired.verdict == PAIRED_SLOWER   ? mean > critical.verdict * error
                 : paired.verdict == PAIRED_FASTER ? -mean > critical.verdict * error
                                                   : ratio->low >= 1 / (1 + smallest) && ratio->high <= 1 + smallest;
    if (!holds)
        paired.verdict = PAIRED_INCONCLUSIVE;
    return paired;
}
