/* The failures and notes of an import, each with its file and line. */
#include "import/reader/reader.h"

/* A message quotes the file, whose text must not be able to drive a terminal. */
static char *locate(const Import *import, const char *format, va_list arguments)
{
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    g_autofree char *raw = import->line ? g_strdup_printf("%s: line %zu: %s", import->path, import->line, cause)
                                        : g_strdup_printf("%s: %s", import->path, cause);
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    GString *message = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(message, g_unichar_iscntrl(g_utf8_get_char(at)) ? ' ' : g_utf8_get_char(at));
    return g_string_free(message, false);
}

void import_fail(Import *import, const char *format, ...)
{
    if (import->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = locate(import, format, arguments);
    va_end(arguments);
    import->error = g_error_new_literal(TAILMARK_ERROR, ERROR_INVALID, message);
}

void import_note(Import *import, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(import->notes, locate(import, format, arguments));
    va_end(arguments);
}

cJSON *import_parse_json(Import *import, const char *text, size_t length, size_t *offset)
{
    g_autoptr(GError) error = NULL;
    cJSON *root = json_parse_next(text, length, offset, FILE_JSON, &error);
    if (!root)
        import_fail(import, "%s", error->message);
    return root;
}
