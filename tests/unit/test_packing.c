/* The stored encodings give back exactly what went in, and survive damaged bytes. */
#include "store/codec/chunk.h"
#include <float.h>
#include <math.h>

static guint round_trip(const double *values, size_t n, double centre)
{
    g_autoptr(GByteArray) packed = g_byte_array_new();
    pack_numbers(packed, values, n, centre);
    g_autofree double *back = g_new(double, n);
    Unpacker in = unpacker_of(packed->data, packed->len);
    g_assert_true(unpack_numbers(&in, back, n));
    g_assert_true(in.at == in.end);
    g_assert_cmpmem(back, n * sizeof *back, values, n * sizeof *values);

    Unpacker cut = unpacker_of(packed->data, packed->len - 1);
    g_assert_false(unpack_numbers(&cut, back, n));
    return packed->len;
}

static double draw(GRand *random, int shape)
{
    double uniform = g_rand_double(random);
    switch (shape) {
    case 0:
        return rint(1e6 + 1e5 * uniform);
    case 1:
        return rint(1e3 / (uniform * uniform * uniform + 1e-12));
    case 2:
        return rint(uniform * 1e6) / 1000;
    case 3:
        return ldexp(uniform - 0.5, g_rand_int_range(random, -1000, 1000));
    case 4:
        return rint((uniform - 0.5) * 0x1p53);
    default:
        return uniform < 0.99 ? 7 : 4e15;
    }
}

static void test_any_numbers(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 3000; trial++) {
        size_t n = (size_t)g_rand_int_range(random, 1, trial % 10 ? 40 : 1500);
        g_autofree double *values = g_new0(double, n);
        for (size_t i = 0; i < n; i++)
            values[i] = draw(random, trial % 6);
        round_trip(values, n, trial % 7 ? values[0] : draw(random, 3));
    }
    round_trip((double[]){0, -0.0, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, 0.1 + 0.2}, 6, NAN);
    round_trip((double[]){-0.0}, 1, 0);
    round_trip((double[]){0x1p52 - 1, 1 - 0x1p52}, 2, 0x1p52 - 1);
}

static void test_size(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    double values[2000];
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        values[i] = rint(1e6 + 5e4 * sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random)));
    values[100] = 3e9;
    g_assert_cmpuint(round_trip(values, 2000, 1e6), <, 2000 * 2.3);
}

static void test_damaged_bytes(void)
{
    g_autoptr(Result) result = result_new("x");
    result->samples = g_memdup2((double[]){5, 9, 1e6, 2.5}, 4 * sizeof(double));
    result->n = 4;
    result->warmup = 3;
    g_autoptr(GByteArray) data = g_byte_array_new();
    chunk_append(&(ChunkWriter){data}, result, 7);
    for (guint length = 0; length <= data->len; length++) {
        g_autofree uint8_t *cut = g_memdup2(data->data, length);
        ChunkReader reader = chunk_reader(cut, length);
        g_autoptr(Result) back = chunk_read(&reader);
        g_assert_cmpint(back != NULL, ==, length == data->len);
        g_assert_true(!back || (back->warmup == 3 && back->samples[3] == 2.5));
    }
}

static void test_thinning_never_grows(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (size_t n = 1; n < 300; n++) {
        g_autoptr(Result) result = result_new("x");
        result->samples = g_new(double, result->n = n);
        for (size_t i = 0; i < n; i++)
            result->samples[i] =
                n % 3 ? g_rand_int_range(random, 900, n % 3 == 1 ? 903 : 99999) : g_rand_double(random);
        Summary summary = result_summary(result);
        g_autoptr(GByteArray) whole = g_byte_array_new();
        g_autoptr(GByteArray) thin = g_byte_array_new();
        chunk_append(&(ChunkWriter){whole}, result, summary.p50.value);
        ChunkReader copier = chunk_reader(whole->data, whole->len), counter = copier;
        size_t lost = chunk_copy(&copier, &(ChunkWriter){thin}, KEEP_SUMMARY);
        g_assert_cmpuint(chunk_copy(&counter, NULL, KEEP_SUMMARY), ==, lost);
        g_assert_cmpuint(thin->len + (lost > 0), <=, MIN(whole->len, 120));

        ChunkReader reader = chunk_reader(thin->data, thin->len);
        g_autoptr(Result) back = chunk_read(&reader);
        g_assert_cmpuint(lost, ==, back->samples ? 0 : n);
        g_assert_cmpuint(result_summary(back).n, ==, n);
        g_assert_cmpfloat(result_summary(back).p50.value, ==, summary.p50.value);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/packing/any-numbers", test_any_numbers);
    g_test_add_func("/packing/size", test_size);
    g_test_add_func("/packing/damaged-bytes", test_damaged_bytes);
    g_test_add_func("/packing/thinning-never-grows", test_thinning_never_grows);
    return g_test_run();
}
