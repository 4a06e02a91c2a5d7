/* Feeds expat, and turns its faults into the import's. */
#include "import/reader/xml.h"
#include "core/base/text.h"
#include <expat.h>

#define CHUNK_BYTES (1 << 20)
#define MOST_DEPTH 256

typedef struct {
    Import *import;
    XML_Parser parser;
    XmlReader reader;
    int depth;
} Parsing;

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (g_str_equal(attributes[0], name))
            return attributes[1];
    return "";
}

static void refuse(Parsing *parsing, const char *cause)
{
    import_fail(parsing->import, "%s", cause);
    XML_StopParser(parsing->parser, XML_FALSE);
}

static void on_start(void *data, const char *element, const char **attributes)
{
    Parsing *parsing = data;
    if (++parsing->depth > MOST_DEPTH)
        refuse(parsing, "the XML is nested deeper than the limit of " G_STRINGIFY(MOST_DEPTH));
    parsing->reader.on_start(parsing->reader.data, element, attributes);
}

static void on_end(void *data, const char *element)
{
    Parsing *parsing = data;
    parsing->depth--;
    if (parsing->reader.on_end)
        parsing->reader.on_end(parsing->reader.data, element);
}

/* Entities can only be declared in a document type, so with none there is nothing to fetch or expand. */
static void on_doctype(void *data, const char *name, const char *system_id, const char *public_id, int has_subset)
{
    refuse(data, "a DOCTYPE, which can declare entities, is not allowed; the tool writes none");
}

static void feed(Parsing *parsing, const char *text, size_t size)
{
    Import *import = parsing->import;
    if (import->error || XML_Parse(parsing->parser, text, (int)size, size == 0) != XML_STATUS_ERROR)
        return;
    enum XML_Error code = XML_GetErrorCode(parsing->parser);
    bool is_cut = code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN;
    import->line = XML_GetCurrentLineNumber(parsing->parser);
    import_fail(import, "the XML is %s: %s", is_cut ? "cut short" : "not valid", XML_ErrorString(code));
}

static void feed_all(Parsing *parsing, const char *text, const char *end)
{
    for (; text < end; text += MIN(end - text, CHUNK_BYTES))
        feed(parsing, text, (size_t)MIN(end - text, CHUNK_BYTES));
}

static bool is_xml_character(guint64 code)
{
    return code >= ' ' ? g_unichar_validate((gunichar)code) && code != 0xFFFE && code != 0xFFFF
                       : code && strchr("\t\n\r", (int)code);
}

/* JMeter keeps a binary answer as references such as "&#x0;", which XML forbids. Each is read as a space. */
static void feed_piece(Parsing *parsing, const char *text)
{
    for (const char *reference = text; (reference = strstr(reference, "&#x")); reference++) {
        char *end;
        guint64 code = g_ascii_strtoull(reference + strlen("&#x"), &end, 16);
        if (*end != ';' || is_xml_character(code))
            continue;
        feed_all(parsing, text, reference);
        feed(parsing, " ", 1);
        text = end + 1;
    }
    feed_all(parsing, text, text + strlen(text));
}

void xml_read(Import *import, const char *text, XmlReader reader)
{
    Parsing parsing = {import, XML_ParserCreate("UTF-8"), reader};
    XML_SetUserData(parsing.parser, &parsing);
    XML_SetElementHandler(parsing.parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(parsing.parser, on_doctype);
    /* XML forbids space before its declaration. */
    for (text = skip_blanks(text); text; text = import_next_piece(import))
        feed_piece(&parsing, text);
    feed(&parsing, "", 0);
    XML_ParserFree(parsing.parser);
}
