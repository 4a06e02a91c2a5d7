/* Builds and sends replies. */
#include "core/json/writer.h"
#include "http/private.h"
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHORTEST_COMPRESSED 2048

static const char *const default_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"},
};

void reply_header(Exchange *exchange, const char *name, const char *value)
{
    Call *call = (Call *)exchange;
    if (strpbrk(value, "\r\n"))
        return;
    for (guint i = 0; i < call->headers->len; i += 2) /* a handler may run more than once */
        if (g_str_equal(call->headers->pdata[i], name))
            g_ptr_array_remove_range(call->headers, i, 2);
    g_ptr_array_add(call->headers, g_strdup(name));
    g_ptr_array_add(call->headers, g_strdup(value));
}

static void set_response(Call *call, int status, const char *type, struct MHD_Response *response, size_t length)
{
    if (call->response)
        MHD_destroy_response(call->response);
    call->response = response;
    call->response_length = length;
    call->status = status;
    if (response && type)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
}

/* On loopback, compressing takes longer than sending. X-Forwarded-For shows that the client is not there. */
static bool is_nearby(const Call *call)
{
    const struct sockaddr *peer =
        MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    bool loopback =
        peer->sa_family == AF_INET
            ? ntohl(((const struct sockaddr_in *)(const void *)peer)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
            : IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)(const void *)peer)->sin6_addr);
    return loopback && !exchange_header(&call->exchange, "X-Forwarded-For");
}

bool reply_wants_gzip(const Exchange *exchange)
{
    return exchange_accepts_gzip(exchange) && !is_nearby((const Call *)exchange);
}

static void compress_body(Exchange *exchange, char **body, size_t *length)
{
    z_stream stream = {.next_in = (Bytef *)*body, .avail_in = (uInt)*length};
    if (*length > INT_MAX ||
        deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        return;
    stream.avail_out = (uInt)deflateBound(&stream, *length);
    char *packed = malloc(stream.avail_out);
    stream.next_out = (Bytef *)packed;
    if (packed && deflate(&stream, Z_FINISH) == Z_STREAM_END) {
        free(*body);
        *body = g_steal_pointer(&packed);
        *length = stream.total_out;
        reply_header(exchange, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    }
    free(packed);
    deflateEnd(&stream);
}

void reply_owned(Exchange *exchange, int status, const char *type, char *body, size_t length)
{
    Call *call = (Call *)exchange;
    if (length >= SHORTEST_COMPRESSED) {
        reply_header(exchange, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT_ENCODING);
        if (reply_wants_gzip(exchange))
            compress_body(exchange, &body, &length);
    }
    set_response(call, status, type, MHD_create_response_from_buffer_with_free_callback(length, body, free), length);
}

void reply_static(Exchange *exchange, int status, const char *type, const char *body, size_t length)
{
    set_response((Call *)exchange, status, type,
                 MHD_create_response_from_buffer(length, (void *)body, MHD_RESPMEM_PERSISTENT), length);
}

void reply_file(Exchange *exchange, const char *type, int descriptor)
{
    struct stat file = {0};
    fstat(descriptor, &file);
    set_response((Call *)exchange, MHD_HTTP_OK, type, MHD_create_response_from_fd64((uint64_t)file.st_size, descriptor),
                 (size_t)file.st_size);
}

bool reply_if_unchanged(Exchange *exchange, const char *etag)
{
    reply_header(exchange, MHD_HTTP_HEADER_ETAG, etag);
    reply_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL, "private, no-cache");
    const char *known = exchange_header(exchange, MHD_HTTP_HEADER_IF_NONE_MATCH);
    if (!known || !strstr(known, etag))
        return false;
    reply_static(exchange, MHD_HTTP_NOT_MODIFIED, NULL, "", 0);
    return true;
}

static void reply_problem(Call *call)
{
    int status = call->error->domain == TAILMARK_ERROR ? call->error->code : ERROR_INTERNAL;
    g_autofree char *detail = g_utf8_make_valid(call->error->message, -1);
    JsonWriter out = {0};
    json_begin_object(&out, NULL);
    json_string(&out, "type", "about:blank");
    json_string(&out, "title", MHD_get_reason_phrase_for((unsigned)status));
    json_int(&out, "status", status);
    json_string(&out, "detail", detail);
    json_end_object(&out);
    json_append(&out, "\n", 1);

    /* Headers set for the successful reply are dropped. Allow and WWW-Authenticate belong to the error, and stay. */
    if (status != ERROR_METHOD && status != ERROR_UNAUTHORIZED)
        g_ptr_array_set_size(call->headers, 0);
    if (status == ERROR_UNAUTHORIZED && !call->headers->len)
        reply_header(&call->exchange, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (status == ERROR_UNAVAILABLE || status == ERROR_DISK_FULL)
        reply_header(&call->exchange, MHD_HTTP_HEADER_RETRY_AFTER, status == ERROR_UNAVAILABLE ? "1" : "30");
    reply_owned(&call->exchange, status, "application/problem+json", out.text, out.length);
}

enum MHD_Result reply_send(Call *call)
{
    if (call->error)
        reply_problem(call);
    else if (!call->status)
        reply_static(&call->exchange, MHD_HTTP_NO_CONTENT, NULL, "", 0);
    if (!call->response)
        return MHD_NO;
    for (guint i = 0; i < call->headers->len; i += 2)
        MHD_add_response_header(call->response, call->headers->pdata[i], call->headers->pdata[i + 1]);
    for (size_t i = 0; i < G_N_ELEMENTS(default_headers); i++)
        if (!MHD_get_response_header(call->response, default_headers[i][0]))
            MHD_add_response_header(call->response, default_headers[i][0], default_headers[i][1]);
    return MHD_queue_response(call->connection, (unsigned)call->status, call->response);
}
