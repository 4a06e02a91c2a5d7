/* Catch2's XML report, versions 2 and 3. Each benchmark is a mean in ns. */
#include "core/base/text.h"
#include "import/formats/readers.h"
#include "import/reader/xml.h"

typedef struct {
    Import *import;
    GPtrArray *scope; /* the test case's name, then its open sections' */
    Entry *entry;     /* inside BenchmarkResults */
} Reading;

bool catch2_is_text(const char *text, const ImportOptions *options)
{
    return *skip_blanks(text) == '<' && strstr(text, "<Catch");
}

static bool is_scope(const char *element)
{
    return g_str_equal(element, "TestCase") || g_str_equal(element, "Section");
}

static void begin_benchmark(Reading *reading, const char **attributes)
{
    Entry *entry = reading->entry = entry_new(reading->import, xml_attribute(attributes, "name"));
    if (!reading->scope->len)
        return;
    entry->group = g_strdup(reading->scope->pdata[0]);
    json_set_string(&entry->params, "test_case", entry->group);
    g_autofree char *sections = g_strjoinv(" / ", (char **)reading->scope->pdata + 1);
    json_set_string(&entry->params, "section", *sections ? sections : NULL);
}

static void on_start(void *data, const char *element, const char **attributes)
{
    Reading *reading = data;
    double mean;
    if (is_scope(element))
        g_ptr_array_add(reading->scope, g_strndup(xml_attribute(attributes, "name"), 1024));
    else if (g_str_equal(element, "BenchmarkResults"))
        begin_benchmark(reading, attributes);
    else if (reading->entry && g_str_equal(element, "mean"))
        entry_add(reading->entry, MAIN_METRIC, "ns",
                  parse_number(xml_attribute(attributes, "value"), &mean) ? mean : NAN, SAMPLE_SUMMARY);
    else if (reading->entry && g_str_equal(element, "failed"))
        entry_report(reading->entry, true, "failed: %s", xml_attribute(attributes, "message"));
    else if (g_str_equal(element, "Catch2TestRun") && *xml_attribute(attributes, "catch2-version"))
        json_set_string(&reading->import->run->environment, "catch2", xml_attribute(attributes, "catch2-version"));
}

static void on_end(void *data, const char *element)
{
    Reading *reading = data;
    if (is_scope(element))
        g_ptr_array_remove_index(reading->scope, reading->scope->len - 1);
    else if (g_str_equal(element, "BenchmarkResults"))
        reading->entry = NULL;
}

void catch2_read_text(Import *import, const char *text)
{
    g_autoptr(GPtrArray) scope = g_ptr_array_new_null_terminated(8, g_free, true);
    xml_read(import, text, (XmlReader){on_start, on_end, &(Reading){.import = import, .scope = scope}});
}
