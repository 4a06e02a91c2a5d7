/* Times a few real workloads in this process, and prints a run document: ./demo | tailmark post - */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <tailmark.h>

#define MOST_NUMBERS 65536
#define WIDTH 96
#define HEIGHT 64
#define CLIP_FRAMES 15

static uint32_t numbers[MOST_NUMBERS];

static uint32_t next_random(void)
{
    static uint32_t state = 7;
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

/* Steady: the same work on every call. */
static void checksum(void *unused)
{
    const unsigned char *bytes = (const unsigned char *)numbers;
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < sizeof numbers / 4; i++)
        hash = (hash ^ bytes[i]) * 16777619U;
    tailmark_keep(&hash);
}

/* Too slow to repeat often, so its tail cannot be trusted. */
static void count_primes(void *unused)
{
    static unsigned char composite[500000];
    size_t primes = 0;
    memset(composite, 0, sizeof composite);
    for (size_t n = 2; n < sizeof composite; n++) {
        if (composite[n])
            continue;
        primes++;
        for (size_t multiple = 2 * n; multiple < sizeof composite; multiple += n)
            composite[multiple] = 1;
    }
    tailmark_keep(&primes);
}

/* Several frames a call. */
static void blur_clip(void *unused)
{
    static unsigned char out[HEIGHT * WIDTH];
    for (size_t frame = 0; frame < CLIP_FRAMES; frame++) {
        const unsigned char *in = (const unsigned char *)numbers + frame * sizeof out;
        for (size_t at = WIDTH; at < sizeof out - WIDTH; at++)
            out[at] = (unsigned char)((4 * in[at] + in[at - 1] + in[at + 1] + in[at - WIDTH] + in[at + WIDTH]) / 8);
        tailmark_keep(out);
    }
}

static int compare_numbers(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Over a size parameter. */
static void sort_copy(void *size)
{
    static uint32_t copy[MOST_NUMBERS];
    size_t count = (size_t)((const TailmarkField *)size)->number;
    memcpy(copy, numbers, count * sizeof *copy);
    qsort(copy, count, sizeof *copy, compare_numbers);
    tailmark_keep(copy);
}

int main(void)
{
    static const TailmarkField sizes[][2] = {{{"size", NULL, 250}}, {{"size", NULL, 1000}}, {{"size", NULL, 4000}}};
    static const TailmarkBudget real_time = {.percentile = 99, .fps = 1000};
    static const struct {
        void (*call)(void *);
        int frames, repeats;
        TailmarkResult result;
    } workloads[] = {
        {checksum, 1, 500, {.benchmark = "checksum"}},
        {count_primes, 1, 30, {.benchmark = "count_primes"}},
        {blur_clip, CLIP_FRAMES, 400, {.benchmark = "blur_clip", .budget = &real_time}},
        {sort_copy, 1, 400, {.benchmark = "sort", .params = sizes[0]}},
        {sort_copy, 1, 400, {.benchmark = "sort", .params = sizes[1]}},
        {sort_copy, 1, 200, {.benchmark = "sort", .params = sizes[2]}},
    };
    enum { COUNT = sizeof workloads / sizeof *workloads };
    for (size_t i = 0; i < MOST_NUMBERS; i++)
        numbers[i] = next_random();

    TailmarkLatency *latencies[COUNT] = {0};
    TailmarkResult results[COUNT];
    TailmarkStatus status = TAILMARK_OK;
    for (size_t i = 0; i < COUNT && status == TAILMARK_OK; i++) {
        results[i] = workloads[i].result;
        status = tailmark_time_callable(workloads[i].call, (void *)results[i].params, workloads[i].frames,
                                        TAILMARK_DEFAULT_WARMUP, workloads[i].repeats, &latencies[i]);
        results[i].latency = latencies[i];
    }
    if (status == TAILMARK_OK)
        status = tailmark_write_run(stdout, results, COUNT, (TailmarkField[]){{"compiler", __VERSION__}, {0}});
    if (status != TAILMARK_OK)
        fprintf(stderr, "demo: %s\n", tailmark_status_message(status));
    for (size_t i = 0; i < COUNT; i++)
        tailmark_latency_free(latencies[i]);
    return status == TAILMARK_OK ? 0 : 2;
}
