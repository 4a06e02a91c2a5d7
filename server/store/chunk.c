/* The stored forms of results and of their summaries. */
#include "store/chunk.h"
#include "core/wire/document.h"
#include "core/wire/fields.h"
#include <math.h>

enum { KIND_MASK = 3, FLAG_FAILED = 4, FLAG_PRELIMINARY = 8, FLAG_OVERRIDDEN = 16, FLAG_HAS_BUDGET = 32 };

void chunk_append(ChunkWriter *chunk, const Result *result, double median)
{
    g_auto(JsonWriter) details = {0};
    result_encode_details(&details, result);
    if (details.length == chunk->details_length &&
        (!details.length || memcmp(chunk->data->data + chunk->details_at, details.text, details.length) == 0)) {
        pack_varint(chunk->data, 0);
    } else {
        pack_varint(chunk->data, details.length + 1);
        chunk->details_at = chunk->data->len;
        chunk->details_length = details.length;
        g_byte_array_append(chunk->data, (const uint8_t *)details.text, (guint)details.length);
    }

    g_autoptr(GByteArray) numbers = g_byte_array_sized_new(1000);
    if (result->samples)
        pack_numbers(numbers, result->samples, result->n, median);
    else if (isfinite(result->value))
        pack_numbers(numbers, &result->value, 1, result->value);
    pack_varint(chunk->data, result->samples ? result->n : 0);
    pack_varint(chunk->data, numbers->len);
    g_byte_array_append(chunk->data, numbers->data, numbers->len);
    chunk->count++;
}

/* Moves past an entry, and returns its packed numbers. */
static Unpacker next_entry(ChunkReader *reader, uint64_t *n)
{
    uint64_t details_length = unpack_varint(&reader->in);
    if (details_length)
        reader->details = unpack_part(&reader->in, details_length - 1);
    *n = unpack_varint(&reader->in);
    return unpack_part(&reader->in, unpack_varint(&reader->in));
}

void chunk_skip(ChunkReader *reader)
{
    next_entry(reader, &(uint64_t){0});
}

static bool read_details(Unpacker details, Result *result)
{
    if (details.at == details.end)
        return true;
    g_autoptr(GString) text = g_string_new("{");
    g_string_append_c(g_string_append_len(text, (const char *)details.at, details.end - details.at), '}');
    g_autoptr(cJSON) object = json_parse(text->str, text->len, JSON_UNBOUNDED, NULL);
    /* Fields that were kept for being unknown may have taken the metadata past the limit for what is posted. */
    result->metadata = field_take(object, "metadata");
    return object && result_decode_details(object, result, NULL);
}

Result *chunk_read(ChunkReader *reader)
{
    uint64_t n;
    Unpacker numbers = next_entry(reader, &n);
    size_t length = (size_t)(numbers.end - numbers.at);
    g_autoptr(Result) result = result_new(NULL);
    result->unit[0] = '\0';
    if (reader->in.failed || n > length * 8 || !read_details(reader->details, result))
        return NULL;
    if (n) {
        result->n = n;
        result->samples = g_new(double, n);
    } else if (!result->kept) {
        result->kind = SAMPLE_SUMMARY;
    }
    if (length && !unpack_numbers(&numbers, n ? result->samples : &result->value, MAX(n, 1)))
        return NULL;
    return g_steal_pointer(&result);
}

Digest digest_of(const Result *result)
{
    return (Digest){.summary = result_summary(result),
                    .frames = result->frames,
                    .failed = result->error != NULL,
                    .preliminary = result->conditions.preliminary,
                    .overridden = result->conditions.overridden,
                    .has_budget = result->budget.percentile > 0};
}

void digest_pack(GByteArray *out, const Digest *digest)
{
    double figures[SUMMARY_FIGURES];
    unsigned absent = 0;
    size_t count = 0;
    for (int i = 0; i < SUMMARY_FIGURES; i++) {
        double figure = SUMMARY_FIGURE(&digest->summary, &summary_figures[i]);
        if (isfinite(figure))
            figures[count++] = figure;
        else
            absent |= 1U << i;
    }
    pack_varint(out, digest->summary.kind | digest->failed * FLAG_FAILED | digest->preliminary * FLAG_PRELIMINARY |
                         digest->overridden * FLAG_OVERRIDDEN | digest->has_budget * FLAG_HAS_BUDGET);
    pack_varint(out, digest->summary.doubts);
    pack_varint(out, digest->summary.n);
    pack_varint(out, (uint64_t)digest->frames);
    pack_varint(out, absent);
    if (count)
        pack_numbers(out, figures, count, digest->summary.p50.value);
}

bool digest_unpack(const uint8_t *data, size_t length, Digest *digest)
{
    Unpacker in = unpacker_of(data, length);
    uint64_t flags = unpack_varint(&in);
    digest->summary.kind = (SampleKind)(flags & KIND_MASK);
    digest->failed = flags & FLAG_FAILED;
    digest->preliminary = flags & FLAG_PRELIMINARY;
    digest->overridden = flags & FLAG_OVERRIDDEN;
    digest->has_budget = flags & FLAG_HAS_BUDGET;
    digest->summary.doubts = (unsigned)unpack_varint(&in);
    digest->summary.n = unpack_varint(&in);
    digest->frames = (int)unpack_varint(&in);
    unsigned present = ~(unsigned)unpack_varint(&in) & ((1U << SUMMARY_FIGURES) - 1);

    double figures[SUMMARY_FIGURES] = {0};
    if (present && !unpack_numbers(&in, figures, (size_t)__builtin_popcount(present)))
        return false;
    for (int i = 0, next = 0; i < SUMMARY_FIGURES; i++)
        SUMMARY_FIGURE(&digest->summary, &summary_figures[i]) = present >> i & 1 ? figures[next++] : NAN;
    return !in.failed && digest->summary.kind <= SAMPLE_SUMMARY;
}
