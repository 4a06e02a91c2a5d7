/* The table of formats, and recognising a file by its content. A new format is a row here, a file and a fixture. */
#include "import/formats.h"
#include "core/base/text.h"
#include "import/formats/readers.h"

/* The first row that recognises a file reads it, so formats with no marker of their own come last.
 * The rows of one tool stand together. */
static const Format formats[] = {
    {"k6", .is_text = k6_lines_is_text, .read_text = k6_lines_read_text, .is_log = true},
    {"k6", .is_text = k6_csv_is_text, .read_text = k6_csv_read_text, .is_log = true},
    {"k6", k6_summary_is_json, k6_summary_read_json},
    {"jmeter", .is_text = jmeter_is_text, .read_text = jmeter_read_text, .is_log = true},
    {"locust", locust_is_json, locust_read_json, locust_is_text, locust_read_text},
    {"vegeta", .is_text = vegeta_log_is_text, .read_text = vegeta_log_read_text, .is_log = true},
    {"vegeta", vegeta_is_json, vegeta_read_json, vegeta_is_text, vegeta_read_text},
    {"oha", .is_text = oha_log_is_text, .read_text = oha_log_read_text, .is_log = true},
    {"oha", oha_is_json, oha_read_json, oha_is_text, hey_read_text},
    {"hey", .is_text = hey_log_is_text, .read_text = hey_log_read_text, .is_log = true},
    {"hey", .is_text = hey_is_text, .read_text = hey_read_text},
    {"wrk", .is_text = wrk_is_text, .read_text = wrk_read_text},
    {"hdrhistogram", .is_text = hdr_log_is_text, .read_text = hdr_log_read_text, .is_log = true},
    {"hdrhistogram", .is_text = hdr_is_text, .read_text = hdr_read_text},
    {"fio", .is_text = fio_log_is_text, .read_text = fio_log_read_text, .is_log = true},
    {"fio", fio_is_json, fio_read_json, fio_is_text, fio_read_text},
    {"presentmon", .is_text = presentmon_is_text, .read_text = presentmon_read_text, .is_log = true},
    {"vllm", vllm_is_json, vllm_read_json},
    {"nanobench", nanobench_is_json, nanobench_read_json, nanobench_is_text, nanobench_read_text},
    {"pytest-benchmark", pytest_is_json, pytest_read_json},
    {"hyperfine", hyperfine_is_json, hyperfine_read_json, hyperfine_is_text, hyperfine_read_text},
    {"google-benchmark", google_is_json, google_read_json},
    {"jmh", jmh_is_json, jmh_read_json, jmh_is_text, jmh_read_text},
    {"pyperf", pyperf_is_json, pyperf_read_json},
    {"benchmarkdotnet", dotnet_is_json, dotnet_read_json},
    {"vitest", vitest_is_json, vitest_read_json},
    {"asv", asv_is_json, asv_read_json},
    {"gab-history", gab_history_is_json, gab_history_read_json, gab_history_is_text, gab_history_read_text},
    {"catch2", .is_text = catch2_is_text, .read_text = catch2_read_text},
    {"criterion", criterion_is_json, criterion_read_json, criterion_is_text, criterion_read_text, .is_scattered = true},
    {"go", .is_text = go_is_text, .read_text = go_read_text},
    {"libtest", .is_text = libtest_is_text, .read_text = libtest_read_text},
    {"bmf", bmf_is_json, bmf_read_json},
    {"tailmark", documents_is_json, documents_read_json},
    {"gab-custom", gab_custom_is_json, gab_custom_read_json},
    {"tinybench", tinybench_is_json, tinybench_read_json},
    {"csv", .is_text = csv_is_text, .read_text = csv_read_text},
    {"numbers", .is_text = numbers_is_text, .read_text = numbers_read_text},
};

const Format *format_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_strcmp0(name, formats[i].name) == 0)
            return &formats[i];
    return NULL;
}

char *import_format_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (i == 0 || !g_str_equal(formats[i].name, formats[i - 1].name))
            g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
    return g_string_free(names, false);
}

static bool is_allowed(const ImportOptions *options, const Format *format)
{
    return !options->format || g_str_equal(options->format, format->name);
}

const Format *format_of_log(const ImportOptions *options, const char *text)
{
    for (const Format *format = formats; format < formats + G_N_ELEMENTS(formats); format++)
        if (format->is_log && is_allowed(options, format) && format->is_text(text, options))
            return format;
    return NULL;
}

/* Recognises a JSON value, or with no `root` a text that is no log. */
static const Format *recognise(const ImportOptions *options, const cJSON *root, const char *text)
{
    for (const Format *format = formats; format < formats + G_N_ELEMENTS(formats); format++) {
        if (format->is_log || !is_allowed(options, format))
            continue;
        if (root ? format->is_json && format->is_json(root) : format->is_text && format->is_text(text, options))
            return format;
    }
    return NULL;
}

/* A log may begin with "[INFO]", and a title with anything. */
static bool starts_as_json(const char *text)
{
    const char *first = skip_blanks(text);
    const char *second = *first ? skip_blanks(first + 1) : first;
    return *first == '{' || (*first == '[' && (!*second || strchr("{]", *second)));
}

static bool read_json_values(Import *import, const char *text, size_t length)
{
    const Format *google = format_named("google-benchmark");
    bool may_be_google = !import->options->format || format_named(import->options->format) == google;
    for (size_t offset = 0, count = 1; offset < length && !import->error; count++) {
        if (may_be_google && google_read_by_rows(import, google, text, length, &offset))
            continue;
        g_autoptr(cJSON) root = import_parse_json(import, text, length, &offset);
        const Format *format = root ? recognise(import->options, root, NULL) : NULL;
        if (format) {
            import_open_run(import, format);
            format->read_json(import, root);
        } else if (root && count == 1) {
            return false;
        } else {
            import_fail(import, "JSON value number %zu is in no known format", count);
        }
    }
    return true;
}

bool formats_read(Import *import, const char *text, size_t length)
{
    const Format *format = format_of_log(import->options, text);
    /* Criterion's messages are lines of JSON, with other output perhaps among them. */
    if (!format && starts_as_json(text) && !criterion_is_message(text))
        return read_json_values(import, text, length);
    format = format ? format : recognise(import->options, NULL, text);
    if (format && strlen(text) < length) {
        import_fail(import, "byte %zu is NUL, so this is not text, or the file is damaged", strlen(text) + 1);
    } else if (format) {
        import_open_run(import, format);
        format->read_text(import, text);
    } else if (text[0] == '\'' && starts_as_json(text + 1)) {
        import_fail(import, "line 1: the JSON is wrapped in a shell's quotes; remove them");
    } else if (vegeta_is_binary(text, length)) {
        import_fail(import, "this is vegeta's binary format; pipe it through 'vegeta encode' first");
    }
    return format || import->error;
}
