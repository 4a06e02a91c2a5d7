/* Catch2's XML report, versions 2 and 3. Each benchmark is a mean in ns. */
#include "core/base/text.h"
#include "import/formats/readers.h"
#include <expat.h>

#define CHUNK_BYTES (1 << 20)
#define MOST_DEPTH 256

typedef struct {
    Import *import;
    XML_Parser parser;
    int depth;
    GPtrArray *scope; /* the test case's name, then its open sections' */
    Entry *entry;     /* inside BenchmarkResults */
} Reading;

bool catch2_is_text(const char *text, const ImportOptions *options)
{
    return *skip_blanks(text) == '<' && strstr(text, "<Catch");
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (g_str_equal(attributes[0], name))
            return attributes[1];
    return "";
}

static bool is_scope(const char *element)
{
    return g_str_equal(element, "TestCase") || g_str_equal(element, "Section");
}

static void begin_benchmark(Reading *reading, const char **attributes)
{
    Entry *entry = reading->entry = entry_new(reading->import, attribute(attributes, "name"));
    if (!reading->scope->len)
        return;
    entry->group = g_strdup(reading->scope->pdata[0]);
    json_set_string(&entry->params, "test_case", entry->group);
    g_autofree char *sections = g_strjoinv(" / ", (char **)reading->scope->pdata + 1);
    json_set_string(&entry->params, "section", *sections ? sections : NULL);
}

static void refuse(Reading *reading, const char *cause)
{
    import_fail(reading->import, "%s", cause);
    XML_StopParser(reading->parser, XML_FALSE);
}

static void on_start(void *data, const char *element, const char **attributes)
{
    Reading *reading = data;
    double mean;
    if (++reading->depth > MOST_DEPTH)
        refuse(reading, "the XML is nested deeper than the limit of " G_STRINGIFY(MOST_DEPTH));
    if (is_scope(element))
        g_ptr_array_add(reading->scope, g_strndup(attribute(attributes, "name"), 1024));
    else if (g_str_equal(element, "BenchmarkResults"))
        begin_benchmark(reading, attributes);
    else if (reading->entry && g_str_equal(element, "mean"))
        entry_add(reading->entry, MAIN_METRIC, "ns", parse_number(attribute(attributes, "value"), &mean) ? mean : NAN,
                  SAMPLE_SUMMARY);
    else if (reading->entry && g_str_equal(element, "failed"))
        entry_report(reading->entry, true, "failed: %s", attribute(attributes, "message"));
    else if (g_str_equal(element, "Catch2TestRun") && *attribute(attributes, "catch2-version"))
        json_set_string(&reading->import->run->environment, "catch2", attribute(attributes, "catch2-version"));
}

static void on_end(void *data, const char *element)
{
    Reading *reading = data;
    reading->depth--;
    if (is_scope(element))
        g_ptr_array_remove_index(reading->scope, reading->scope->len - 1);
    else if (g_str_equal(element, "BenchmarkResults"))
        reading->entry = NULL;
}

/* Entities can only be declared in a document type, so with none there is nothing to fetch or expand. */
static void on_doctype(void *data, const char *name, const char *system_id, const char *public_id, int has_subset)
{
    refuse(data, "a DOCTYPE, which can declare entities, is not allowed; Catch2 writes none");
}

void catch2_read_text(Import *import, const char *text)
{
    g_autoptr(GPtrArray) scope = g_ptr_array_new_null_terminated(8, g_free, true);
    XML_Parser parser = XML_ParserCreate("UTF-8");
    Reading reading = {.import = import, .parser = parser, .scope = scope};
    XML_SetUserData(parser, &reading);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    size_t blank = strspn(text, " \t\r\n"); /* which XML forbids before its declaration */
    text += blank;
    for (size_t left = strlen(text); left > 0 && !import->error;) {
        size_t size = MIN(left, CHUNK_BYTES);
        left -= size;
        if (XML_Parse(parser, text, (int)size, left == 0) == XML_STATUS_ERROR) {
            enum XML_Error code = XML_GetErrorCode(parser);
            bool is_cut = code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN;
            import->line = XML_GetCurrentLineNumber(parser);
            import_fail(import, "the XML is %s: %s", is_cut ? "cut short" : "not valid", XML_ErrorString(code));
        }
        text += size;
    }
    XML_ParserFree(parser);
}
