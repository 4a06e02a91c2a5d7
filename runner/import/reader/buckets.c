/* A histogram with 256 buckets for each doubling, found by the leading bits of a double. */
#include "import/reader/buckets.h"
#include <glib.h>
#include <math.h>
#include <stdint.h>

#define FINE_BITS 8
#define CELLS (1 << FINE_BITS)
#define DOUBLINGS 64
#define LEAST 0x1p-12 /* and so up to 2^52 ns, which is 52 days; the outermost buckets take the rest */

typedef struct {
    double low, high;
    size_t count;
} Cell;

struct Buckets {
    Cell *doublings[DOUBLINGS]; /* each made when it is first needed */
    size_t count, used;
};

Buckets *buckets_new(void)
{
    return g_new0(Buckets, 1);
}

void buckets_free(Buckets *buckets)
{
    for (size_t i = 0; buckets && i < DOUBLINGS; i++)
        g_free(buckets->doublings[i]);
    g_free(buckets);
}

static uint64_t leading_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> (52 - FINE_BITS);
}

void buckets_add(Buckets *buckets, double low, double high, size_t count)
{
    uint64_t index = low > LEAST ? leading_bits(low) - leading_bits(LEAST) : 0;
    index = MIN(index, DOUBLINGS * CELLS - 1);
    Cell **doubling = &buckets->doublings[index / CELLS];
    if (!*doubling)
        *doubling = g_new0(Cell, CELLS);
    Cell *cell = &(*doubling)[index % CELLS];
    if (!cell->count) {
        *cell = (Cell){low, high};
        buckets->used++;
    }
    *cell = (Cell){MIN(cell->low, low), MAX(cell->high, high), cell->count + count};
    buckets->count += count;
}

size_t buckets_count(const Buckets *buckets)
{
    return buckets->count;
}

Given buckets_histogram(const Buckets *buckets)
{
    Given given = {.buckets = g_new0(Bucket, buckets->used)};
    for (size_t i = 0; i < DOUBLINGS; i++) {
        for (size_t j = 0; buckets->doublings[i] && j < CELLS; j++) {
            const Cell *cell = &buckets->doublings[i][j];
            if (!cell->count)
                continue;
            given.count += cell->count;
            Bucket *last = given.length ? &given.buckets[given.length - 1] : NULL;
            if (last && cell->low < last->high)
                *last = (Bucket){last->low, fmax(last->high, cell->high), given.count};
            else
                given.buckets[given.length++] = (Bucket){cell->low, cell->high, given.count};
        }
    }
    return given;
}
