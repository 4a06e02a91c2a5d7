/* Imports damaged copies of every fixture from memory: each is refused, or gives runs that the server would take. */
#include "core/model/document.h"
#include "import/import.h"

#define FOLDER "tests/fixtures/formats"
#define ROUNDS 150

static void check_accepted(const Run *run)
{
    JsonWriter out = {0};
    run_encode(&out, NULL, run);
    g_autofree char *text = json_finish(&out);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) decoded = run_parse_all(text, strlen(text), JSON_STRICT, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(decoded->len, ==, 1);
}

static bool try_import(const GString *text)
{
    ImportOptions options = {.unit = "ms", .named_after = "job_clat.1.log"};
    g_autoptr(GPtrArray) runs = run_list_new();
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    bool ok = import_bytes("memory", text->str, text->len, &options, runs, notes, &error);
    g_assert_true(ok ? runs->len && !error : !runs->len && g_str_has_prefix(error->message, "memory: "));
    for (guint i = 0; i < runs->len; i++)
        check_accepted(runs->pdata[i]);
    return ok;
}

/* Swaps a JSON value or a word for another, which gets past the parsers more often than a random byte does. */
static void damage(GString *text, GRand *random)
{
    static const char *const values[] = {"null", "[]",    "{}",    "\"\"",  "-1",   "0",
                                         "NaN",  "1e308", "[[1]]", "[1,2]", "\xff", ""};
    size_t at = g_rand_int_range(random, 0, (int)text->len);
    at += strcspn(text->str + at, ":,[\t ");
    at = MIN(at + 1, text->len);
    g_string_erase(text, (gssize)at, (gssize)strcspn(text->str + at, ",]}\t\n"));
    g_string_insert(text, (gssize)at, values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))]);
}

static void check_file(const char *path, int rounds, GRand *random)
{
    g_autofree char *original = NULL;
    g_assert_true(g_file_get_contents(path, &original, NULL, NULL));
    for (int round = 0; round < (g_test_thorough() ? 100 * rounds : rounds); round++) {
        g_autoptr(GString) text = g_string_new(original);
        for (int i = 0; round && i <= round % 3 && text->len; i++)
            damage(text, random);
        g_assert_true(try_import(text) || round > 0);
    }
}

static void test_damaged_files(void)
{
    g_autoptr(GDir) folder = g_dir_open(FOLDER, 0, NULL);
    g_assert_nonnull(folder);
    for (const char *name = "asv/build-host/22222222-py3.11.json"; name; name = g_dir_read_name(folder)) {
        g_autofree char *path = g_build_filename(FOLDER, name, NULL);
        g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            check_file(path, ROUNDS, random);
    }
}

static void test_damaged_logs(void)
{
    g_autoptr(GDir) folder = g_dir_open(FOLDER "/load", 0, NULL);
    g_assert_nonnull(folder);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(FOLDER, "load", name, NULL);
        g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
        check_file(path, ROUNDS / 3, random);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/import/damaged-files", test_damaged_files);
    g_test_add_func("/import/damaged-logs", test_damaged_logs);
    return g_test_run();
}
