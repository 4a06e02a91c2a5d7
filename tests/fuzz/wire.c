/* Fuzzes JSON, numbers, run documents and the importers: what is read can be written, and reads back the same. */
#include "core/base/quantity.h"
#include "core/model/document.h"
#include "import/import.h"
#include "targets.h"
#include <math.h>

static char *reprinted(const char *text, size_t length, JsonFlags flags)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) tree = json_parse(text, length, flags, &error);
    g_assert_true(!tree != !error);
    g_assert_true(!error || g_utf8_validate(error->message, -1, NULL));
    g_autoptr(cJSON) copy = json_copy(tree);
    return tree ? json_print(flags & JSON_PACK ? tree : copy) : NULL;
}

void fuzz_json(const char *text, size_t length)
{
    g_free(reprinted(text, length, JSON_PACK | JSON_NON_FINITE | JSON_UNBOUNDED));
    g_autofree char *plain = reprinted(text, length, JSON_STRICT);
    g_autofree char *packed = reprinted(text, length, JSON_PACK);
    g_assert_cmpstr(plain, ==, packed);
    if (!plain)
        return;
    g_assert_true(g_utf8_validate(plain, -1, NULL));
    g_autofree char *again = reprinted(plain, strlen(plain), JSON_STRICT);
    g_assert_cmpstr(plain, ==, again);
}

/* The C library is the reference for reading and for writing. */
void fuzz_number(const char *text, size_t length)
{
    double value;
    const char *end = json_scan_number(text, &value);
    if (end) {
        g_autofree char *digits = g_strndup(text, (size_t)(end - text));
        g_assert_cmpfloat(value, ==, g_ascii_strtod(digits, NULL));
    }
    size_t n;
    g_autofree double *values = doubles_of(text, MIN(length, 64), &n);
    for (size_t i = 0; i < n; i++) {
        char written[NUMBER_TEXT_SIZE + 1] = {0};
        size_t used = number_text(written, values[i]);
        written[used] = '\0';
        g_assert_true(json_scan_number(written, &value) == written + used);
        g_assert_cmpfloat(value, ==, values[i]);
        g_assert_cmpfloat(g_ascii_strtod(written, NULL), ==, values[i]);
        g_assert_true(*quantity_format(values[i], (const char *[]){"ns", "bytes", "req/s"}[i % 3]).text);
    }
}

static char *document_of(const Run *run)
{
    JsonWriter out = {0};
    run_encode(&out, NULL, run);
    return json_finish(&out);
}

void check_run_survives(const Run *run)
{
    g_autofree char *document = document_of(run);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) runs = run_parse_all(document, strlen(document), JSON_STRICT, &error);
    if (!runs)
        g_error("%s in %s", error->message, document);
    g_autofree char *again = document_of(runs->pdata[0]);
    g_assert_cmpstr(document, ==, again);
}

void fuzz_document(const char *text, size_t length)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) runs = run_parse_all(text, length, JSON_STRICT, &error);
    g_assert_true(runs ? runs->len > 0 && !error : g_utf8_validate(error->message, -1, NULL));
    for (guint i = 0; runs && i < runs->len; i++) {
        check_run_survives(runs->pdata[i]);
        g_free(run_history_name(runs->pdata[i], "main", (char *[]){"release/*", NULL}));
        cJSON_Delete(run_surroundings(runs->pdata[i]));
    }
}

/* A few bytes of histogram may stand for millions of samples, which are too slow to write out each time. */
static bool is_small(const Run *run)
{
    size_t samples = 0;
    for (guint i = 0; i < run->results->len; i++)
        samples += ((const Result *)run->results->pdata[i])->n;
    return samples < 10000;
}

static bool imports(const char *text, size_t length, const ImportOptions *options)
{
    g_autoptr(GPtrArray) runs = run_list_new();
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    bool ok = import_bytes("input", text, length, options, runs, notes, &error);
    g_assert_true(ok ? runs->len > 0 && !error : runs->len == 0 && error);
    for (guint i = 0; i < runs->len; i++)
        if (is_small(runs->pdata[i]))
            check_run_survives(runs->pdata[i]);
    return ok;
}

void fuzz_import(const char *text, size_t length)
{
    if (!imports(text, length, &(ImportOptions){0}))
        imports(text, length, &(ImportOptions){.unit = "ms", .better = "lower"});
}
