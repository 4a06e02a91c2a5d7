/* Fuzzes the stored forms: what is packed comes back bit for bit, and damaged bytes are harmless. */
#include "core/model/document.h"
#include "store/codec/chunk.h"
#include "targets.h"
#include <math.h>

static void check_numbers_survive(const double *values, size_t n)
{
    g_autoptr(GByteArray) packed = g_byte_array_new();
    pack_numbers(packed, values, n, values[n / 2]);
    g_autofree uint8_t *exact = g_memdup2(packed->data, packed->len);
    g_autofree double *back = g_new(double, n);
    Unpacker in = unpacker_of(exact, packed->len);
    g_assert_true(unpack_numbers(&in, back, n) && in.at == in.end);
    g_assert_cmpmem(values, n * sizeof *values, back, n * sizeof *back);
}

static void check_ids_survive(const int64_t *ids, size_t n)
{
    g_autoptr(GByteArray) packed = g_byte_array_new();
    pack_ids(packed, ids, n);
    g_autofree int64_t *back = unpack_ids(packed->data, packed->len, n);
    g_assert_cmpmem(ids, n * sizeof *ids, back, n * sizeof *back);
}

void fuzz_packing(const char *text, size_t length)
{
    size_t n;
    g_autofree double *values = doubles_of(text, length, &n);
    if (n)
        check_numbers_survive(values, n);

    /* Read as packed bytes, the input gives the short decimals that raw doubles hardly ever are. */
    Unpacker in = unpacker_of((const uint8_t *)text, length);
    n = unpack_varint(&in) % 600 + 1;
    g_autofree int64_t *ids = unpack_ids(in.at, (size_t)(in.end - in.at), n);
    if (ids)
        check_ids_survive(ids, n);
    g_autofree double *decimals = g_new(double, n);
    if (unpack_numbers(&in, decimals, n))
        check_numbers_survive(decimals, n);
}

static char *summary_text(const Summary *summary)
{
    JsonWriter out = {0};
    summary_encode(&out, summary);
    return json_finish(&out);
}

static void check_digest_survives(const Digest *digest)
{
    g_autoptr(GByteArray) packed = g_byte_array_new();
    digest_pack(packed, digest);
    Digest back;
    g_assert_true(digest_unpack(packed->data, packed->len, &back));
    g_autofree char *before = summary_text(&digest->summary);
    g_autofree char *after = summary_text(&back.summary);
    g_assert_cmpstr(before, ==, after);
    g_assert_true(back.frames == digest->frames && back.failed == digest->failed);
}

static char *details_text(const Result *result)
{
    JsonWriter out = {0};
    result_encode_details(&out, result);
    json_number(&out, "value", result->value);
    json_numbers(&out, "samples", result->samples, result->samples ? result->n : 0);
    return json_finish(&out);
}

static void check_results_survive(const GPtrArray *results)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    ChunkWriter writer = {bytes};
    for (guint i = 0; i < results->len; i++) {
        Digest digest = digest_of(results->pdata[i]);
        check_digest_survives(&digest);
        chunk_append(&writer, results->pdata[i], digest.summary.p50.value);
    }
    ChunkReader reader = chunk_reader(bytes->data, bytes->len);
    for (guint i = 0; i < results->len; i++) {
        g_autoptr(Result) back = chunk_read(&reader);
        g_assert_nonnull(back);
        g_autofree char *before = details_text(results->pdata[i]);
        g_autofree char *after = details_text(back);
        g_assert_cmpstr(before, ==, after);
    }
}

/* The input is tried as a run document to store, as a stored digest, and as a stored chunk. */
void fuzz_chunk(const char *text, size_t length)
{
    g_autoptr(GPtrArray) runs = run_parse_all(text, length, JSON_STRICT, NULL);
    for (guint i = 0; runs && i < runs->len; i++)
        check_results_survive(((const Run *)runs->pdata[i])->results);

    Digest digest;
    if (digest_unpack((const uint8_t *)text, length, &digest))
        check_digest_survives(&digest);
    ChunkReader reader = chunk_reader((const uint8_t *)text, length);
    for (Result *result; (result = chunk_read(&reader)); result_free(result))
        digest_of(result);
}
