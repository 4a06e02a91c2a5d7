/* A suite whose tail has one cause: most requests are quick, and every 40th finds the cache full.
 *
 *     cc -O2 -g cache.c -ltailmark -lm -o cache && tailmark profile --suite ./cache
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <tailmark.h>

#define KEYS_A_REQUEST 400
#define SLOT_BITS 17
#define SLOTS (1 << SLOT_BITS)
#define KEPT 10000
#define FULL (KEPT + 40 * KEYS_A_REQUEST)

/* As if each were in a file of its own, and so had its own frame. */
#define APART __attribute__((noinline))

typedef struct {
    uint32_t key, age;
} Entry;

typedef struct {
    Entry slots[SLOTS], old[SLOTS];
    uint32_t keys[KEYS_A_REQUEST], clock, count, seed;
    char request[KEYS_A_REQUEST * 9 + 1];
    uint32_t checksum;
} Cache;

/* Outside the clock. */
static void write_request(void *context)
{
    Cache *cache = context;
    for (size_t i = 0; i < KEYS_A_REQUEST; i++)
        snprintf(cache->request + 9 * i, 10, "%08x ", 1 + (unsigned)rand_r(&cache->seed));
}

APART static void parse_keys(Cache *cache)
{
    char *at = cache->request;
    for (size_t i = 0; i < KEYS_A_REQUEST; i++)
        cache->keys[i] = (uint32_t)strtoul(at, &at, 16);
}

static inline Entry *slot_of(Cache *cache, uint32_t key)
{
    size_t slot = (key * 2654435761U) >> (32 - SLOT_BITS);
    while (cache->slots[slot].key && cache->slots[slot].key != key)
        slot = (slot + 1) % SLOTS;
    return &cache->slots[slot];
}

APART static void evict_oldest(Cache *cache)
{
    memcpy(cache->old, cache->slots, sizeof cache->old);
    memset(cache->slots, 0, sizeof cache->slots);
    for (const Entry *entry = cache->old; entry < cache->old + SLOTS; entry++)
        if (entry->key && cache->clock - entry->age < KEPT)
            *slot_of(cache, entry->key) = *entry;
    cache->count = KEPT;
}

APART static void store_keys(Cache *cache)
{
    if (cache->count >= FULL)
        evict_oldest(cache);
    for (size_t i = 0; i < KEYS_A_REQUEST; i++)
        *slot_of(cache, cache->keys[i]) = (Entry){cache->keys[i], ++cache->clock};
    cache->count += KEYS_A_REQUEST;
}

APART static void sign_reply(Cache *cache)
{
    uint32_t crc = ~0U;
    for (const char *at = cache->request; *at; at++) {
        crc ^= (unsigned char)*at;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320U : 0);
    }
    cache->checksum = ~crc;
}

static void serve_request(void *cache)
{
    parse_keys(cache);
    store_keys(cache);
    sign_reply(cache);
    tailmark_keep(cache);
}

static const char *check_stored(void *context)
{
    Cache *cache = context;
    return slot_of(cache, cache->keys[0])->key ? NULL : "a key of the last request is not in the cache";
}

static const char *make_cache(TailmarkWork *work)
{
    static Cache cache;
    memset(&cache, 0, sizeof cache); /* so that no timed call is the first to touch a page */
    *work =
        (TailmarkWork){.context = &cache, .setup = write_request, .operation = serve_request, .validate = check_stored};
    return NULL;
}

int main(void)
{
    static const TailmarkCase cases[] = {{.id = "serve_request", .factory = make_cache}};
    return tailmark_suite_main(
        &(TailmarkSuite){.name = "cache", .version = "1", .sources = __FILE__, .cases = cases, .case_count = 1});
}
