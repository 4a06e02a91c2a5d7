/* A suite of C functions: zlib, on text that compresses as logs do.
 *
 *     cc -O2 compression.c -ltailmark -lz -lm -o compression && tailmark suite ./compression
 */
#include <stdlib.h>
#include <string.h>
#include <tailmark.h>
#include <zlib.h>

typedef struct {
    unsigned char *text, *packed, *unpacked;
    uLong text_size, packed_size, unpacked_size;
    int level, status;
} Buffers;

static void pack(void *context)
{
    Buffers *b = context;
    b->packed_size = compressBound(b->text_size);
    b->status = compress2(b->packed, &b->packed_size, b->text, b->text_size, b->level);
}

static void unpack(void *context)
{
    Buffers *b = context;
    b->unpacked_size = b->text_size;
    b->status = uncompress(b->unpacked, &b->unpacked_size, b->packed, b->packed_size);
}

static const char *check_unpacked(void *context)
{
    const Buffers *b = context;
    if (b->status != Z_OK)
        return zError(b->status);
    bool same = b->unpacked_size == b->text_size && memcmp(b->unpacked, b->text, b->text_size) == 0;
    return same ? NULL : "the text did not come back as it was";
}

static const char *check_packed(void *context)
{
    unpack(context);
    return check_unpacked(context);
}

static void release(void *context)
{
    Buffers *b = context;
    free(b->text);
    free(b->packed);
    free(b->unpacked);
}

static const char *make_compress(TailmarkWork *work)
{
    static Buffers b;
    b.level = tailmark_param("level") ? (int)tailmark_param_number("level") : Z_DEFAULT_COMPRESSION;
    b.text_size = (uLong)tailmark_param_number("kib") * 1024;
    b.text = malloc(b.text_size + 1);
    b.packed = malloc(compressBound(b.text_size));
    b.unpacked = malloc(b.text_size);
    if (!b.text || !b.packed || !b.unpacked)
        return "out of memory";
    unsigned seed = 7;
    for (size_t used = 0; used < b.text_size;)
        used += (size_t)snprintf((char *)b.text + used, b.text_size + 1 - used, "GET /items/%d took %d ms\n",
                                 rand_r(&seed) % 5000, rand_r(&seed) % 300);
    tailmark_record("zlib", zlibVersion());
    *work = (TailmarkWork){.context = &b, .operation = pack, .validate = check_packed, .release = release};
    return NULL;
}

static const char *make_decompress(TailmarkWork *work)
{
    const char *failure = make_compress(work);
    if (failure)
        return failure;
    pack(work->context);
    work->operation = unpack;
    work->validate = check_unpacked;
    return NULL;
}

int main(void)
{
    static const TailmarkCase cases[] = {
        {.id = "compress", .factory = make_compress, .params = "kib = 4, 64; level = 1, 6", .metadata = "seed = 7"},
        {.id = "decompress", .factory = make_decompress, .params = "kib = 64", .budget = "p99:50ms"},
        {.id = "compress_archive",
         .factory = make_compress,
         .params = "kib = 4096; level = 9",
         .tags = "slow",
         .rounds = 3,
         .warmup = 1},
    };
    return tailmark_suite_main(&(TailmarkSuite){
        .name = "compression",
        .version = "1",
        .sources = __FILE__,
        .cases = cases,
        .case_count = sizeof cases / sizeof *cases,
        .sets = "standard = not slow; exhaustive =",
    });
}
