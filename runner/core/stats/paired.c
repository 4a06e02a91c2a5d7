/* Paired comparison by ranks. Both sides are ranked together, and each pair gives the difference of its two scores.
 * If B is A times some ratio, random order makes each difference as likely positive as negative once that ratio is
 * divided out, whatever the noise. The interval holds the ratios for which that is believable. */
#include "core/stats/paired.h"
#include "core/stats/order.h"
#include "core/stats/policy.h"
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#define INTERVAL_Z 1.96
#define WIDEST_LOG_RATIO 32.0
#define BISECTIONS 36

typedef struct {
    double *sorted;
    double *scores; /* by place in `sorted` */
    size_t *places; /* of each pair's sample in `sorted` */
} Side;

typedef struct {
    Side a, b;
    size_t n;
    double q;
} Pairs;

static bool side_init(Side *side, const double *values, size_t n)
{
    *side = (Side){malloc(n * sizeof(double)), calloc(n, sizeof(double)), malloc(n * sizeof(size_t))};
    if (!side->sorted || !side->scores || !side->places)
        return false;
    sort_into(side->sorted, values, n);
    for (size_t i = 0; i < n; i++)
        side->places[i] = place_in_sorted(side->sorted, n, values[i]);
    return side->sorted[0] >= 0;
}

static void side_clear(Side *side)
{
    free(side->sorted);
    free(side->scores);
    free(side->places);
}

/* A score is the rank among both sides (shared by ties) for the median, and "beyond the quantile" for a tail. */
static void score_side(const Pairs *pairs, const Side *side, double scale, const Side *other, double other_scale)
{
    size_t n = pairs->n, below = 0, not_above = 0;
    for (size_t first = 0, end = 0; first < n; first = end) {
        while (end < n && side->sorted[end] == side->sorted[first])
            end++;
        double value = side->sorted[first] * scale;
        while (below < n && other->sorted[below] * other_scale < value)
            below++;
        while (not_above < n && other->sorted[not_above] * other_scale <= value)
            not_above++;
        double rank = (double)(first + end + below + not_above) / (4.0 * n);
        side->scores[first] = pairs->q == 0.5 ? rank : rank > pairs->q;
    }
}

/* How far B lies above A times `ratio`, in standard deviations of chance. */
static double evidence(const Pairs *pairs, double ratio)
{
    score_side(pairs, &pairs->a, ratio, &pairs->b, 1);
    score_side(pairs, &pairs->b, 1, &pairs->a, ratio);
    double sum = 0, squares = 0;
    for (size_t i = 0; i < pairs->n; i++) {
        double difference = pairs->b.scores[pairs->b.places[i]] - pairs->a.scores[pairs->a.places[i]];
        sum += difference;
        squares += difference * difference;
    }
    return squares > 0 ? sum / sqrt(squares) : 0;
}

/* The ratio at which the evidence falls through z, or NAN if it never does. */
static double ratio_at(const Pairs *pairs, double z)
{
    double low = -WIDEST_LOG_RATIO, high = WIDEST_LOG_RATIO;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(evidence(pairs, exp(middle)) > z ? &low : &high) = middle;
    }
    return low == -WIDEST_LOG_RATIO || high == WIDEST_LOG_RATIO ? NAN : exp(high);
}

static Paired judge(const Pairs *pairs, double smallest)
{
    Estimate ratio = {NAN, ratio_at(pairs, INTERVAL_Z), ratio_at(pairs, -INTERVAL_Z)};
    if (pairs->q == 0.5)
        ratio.value = ratio_at(pairs, 0);
    else
        ratio.value =
            quantile_sorted(pairs->b.sorted, pairs->n, pairs->q) / quantile_sorted(pairs->a.sorted, pairs->n, pairs->q);
    ratio.low = ratio.low > ratio.value ? ratio.value : ratio.low;
    ratio.high = ratio.high < ratio.value ? ratio.value : ratio.high;
    double z = evidence(pairs, 1);
    if (z >= VERDICT_Z && !(ratio.value < 1 + smallest))
        return (Paired){PAIRED_SLOWER, ratio};
    if (z <= -VERDICT_Z && !(ratio.value > 1 / (1 + smallest)))
        return (Paired){PAIRED_FASTER, ratio};
    bool same = ratio.low >= 1 / (1 + smallest) && ratio.high <= 1 + smallest;
    return (Paired){same ? PAIRED_SAME : PAIRED_INCONCLUSIVE, ratio};
}

Paired paired_compare(const double *a, const double *b, size_t n, double q, double smallest)
{
    Paired paired = {PAIRED_INCONCLUSIVE, {NAN, NAN, NAN}};
    if (n < samples_to_judge_alone(q))
        return paired;
    Pairs pairs = {.n = n, .q = q};
    if (side_init(&pairs.a, a, n) && side_init(&pairs.b, b, n))
        paired = judge(&pairs, smallest);
    side_clear(&pairs.a);
    side_clear(&pairs.b);
    return paired;
}

const char *paired_verdict_name(PairedVerdict verdict)
{
    static const char *const names[] = {[PAIRED_SAME] = "same",
                                        [PAIRED_SLOWER] = "slower",
                                        [PAIRED_FASTER] = "faster",
                                        [PAIRED_INCONCLUSIVE] = "inconclusive"};
    return names[verdict];
}
