/* JMeter's .jtl, as CSV or as XML. A sample's time is `elapsed`, in whole milliseconds: `Latency` ends at the first
 * byte. */
#include "core/base/text.h"
#include "import/formats/readers.h"
#include "import/reader/endpoints.h"
#include "import/reader/sheet.h"
#include "import/reader/xml.h"

static const char *const titles[] = {"elapsed", "label", "timestamp", NULL};

/* Old versions write no header. */
static bool is_headless(const char *text)
{
    return sheet_opens_with(text, "\\d{13} \\d+ [^\n]* (?i:true|false)\\b");
}

static bool is_xml(const char *text)
{
    return *skip_blanks(text) == '<' && text_mentions_early(text, "<testResults");
}

bool jmeter_is_text(const char *text, const ImportOptions *options)
{
    if (is_xml(text) || is_headless(text))
        return true;
    g_autoptr(Sheet) sheet = sheet_open_titled(text, titles);
    return sheet && (options->format || sheet_first_column(sheet->header, (const char *[]){"responsecode", "threadname",
                                                                                           "success", NULL}) >= 0);
}

static void add_sample(Import *import, const char *label, double elapsed, const char *success)
{
    Entry *entry = entry_for_endpoint(import, (Endpoint){label});
    entry->clock_step_ns = 1e6;
    entry_add_request(entry, "ms", elapsed, g_ascii_strcasecmp(success, "false") == 0);
}

typedef struct {
    int label, success;
} Columns;

static void read_row(Import *import, const Sheet *sheet, char *const *cells, void *data)
{
    const Columns *columns = data;
    if (sheet->at_last_row && !*cells[columns->label] && import->entries->len)
        import_note(import, "left out the last row, which has no label, as a spreadsheet's total");
    else
        add_sample(import, cells[columns->label], sheet_count(import, sheet, cells[sheet->value_column]),
                   sheet_cell(cells, columns->success));
}

/* Samples within a sample, such as the requests of a transaction, are rows of their own in the CSV too. */
static void on_element(void *import, const char *element, const char **attributes)
{
    double elapsed;
    if (g_str_equal(element, "httpSample") || g_str_equal(element, "sample"))
        add_sample(import, xml_attribute(attributes, "lb"),
                   parse_number(xml_attribute(attributes, "t"), &elapsed) ? elapsed : NAN,
                   xml_attribute(attributes, "s"));
}

void jmeter_read_text(Import *import, const char *text)
{
    static const char *const usual[] = {
        "timestamp", "elapsed", "label", "responsecode", "responsemessage", "threadname", "datatype", "success", NULL};
    if (is_xml(text)) {
        xml_read(import, text, (XmlReader){on_element, .data = import});
        return;
    }
    g_autoptr(Sheet) sheet =
        is_headless(text) ? sheet_open_headless(text, usual, 8, 1) : sheet_open_titled(text, titles);
    sheet_read(import, sheet, read_row,
               &(Columns){sheet_column(sheet->header, "label"), sheet_column(sheet->header, "success")});
}
