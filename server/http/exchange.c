/* Reads a request's headers, cookies and query. */
#include "http/private.h"

const char *exchange_header(const Exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(((const Call *)exchange)->connection, MHD_HEADER_KIND, name);
}

const char *exchange_cookie(const Exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(((const Call *)exchange)->connection, MHD_COOKIE_KIND, name);
}

bool exchange_accepts_gzip(const Exchange *exchange)
{
    const char *accepted = exchange_header(exchange, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    const char *gzip = accepted ? strstr(accepted, "gzip") : NULL;
    return gzip && !(g_str_has_prefix(gzip, "gzip;q=") && g_ascii_strtod(gzip + strlen("gzip;q="), NULL) == 0);
}

/* NULL for a broken escape, for %00 and for what is not UTF-8. */
static char *decode(const char *text)
{
    g_autofree char *decoded = g_uri_unescape_string(text ? text : "", NULL);
    return decoded && g_utf8_validate(decoded, -1, NULL) ? g_steal_pointer(&decoded) : NULL;
}

static enum MHD_Result add_parameter(void *query, enum MHD_ValueKind kind, const char *name, const char *value)
{
    g_ptr_array_add(query, decode(name));
    g_ptr_array_add(query, decode(value));
    return MHD_YES;
}

bool call_read_query(Call *call, GError **error)
{
    MHD_get_connection_values(call->connection, MHD_GET_ARGUMENT_KIND, add_parameter, call->query);
    for (guint i = 0; i < call->query->len; i += 2) {
        const char *name = call->query->pdata[i];
        if (!name || !call->query->pdata[i + 1])
            return fail(error, ERROR_INVALID, "%s: must be percent-encoded UTF-8 with no NUL", name ? name : "query");
    }
    return true;
}

/* The first value of `name` at or after *index, which moves past it. */
static const char *next_value(const Exchange *exchange, const char *name, guint *index)
{
    const GPtrArray *query = ((const Call *)exchange)->query;
    while (*index < query->len) {
        const char *key = query->pdata[*index], *value = query->pdata[*index + 1];
        *index += 2;
        if (*value && g_str_equal(key, name))
            return value;
    }
    return NULL;
}

const char *exchange_query(const Exchange *exchange, const char *name)
{
    return next_value(exchange, name, &(guint){0});
}

GStrv exchange_query_all(const Exchange *exchange, const char *name)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    guint index = 0;
    for (const char *value; (value = next_value(exchange, name, &index));)
        g_strv_builder_add(values, value);
    return g_strv_builder_end(values);
}

GStrv exchange_query_names(const Exchange *exchange)
{
    const GPtrArray *query = ((const Call *)exchange)->query;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < query->len; i += 2) {
        char *name = query->pdata[i], *value = query->pdata[i + 1];
        if ((*name || *value) && g_hash_table_add(seen, name)) /* a stray & is no parameter */
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

char *exchange_query_with(const Exchange *exchange, const char *name, const char *value)
{
    const GPtrArray *query = ((const Call *)exchange)->query;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < query->len; i += 2) {
        if (g_str_equal(query->pdata[i], name))
            continue;
        g_string_append_c(g_string_append_uri_escaped(text, query->pdata[i], NULL, false), '=');
        g_string_append_c(g_string_append_uri_escaped(text, query->pdata[i + 1], NULL, false), '&');
    }
    g_string_append_printf(text, "%s=", name);
    return g_string_free(g_string_append_uri_escaped(text, value, NULL, false), false);
}
