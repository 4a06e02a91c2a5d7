/* Receives a request's body, unpacks it, and holds it to its limits. */
#include "http/private.h"
#include <stdatomic.h>

#define MOST_DRAINED (256 << 20)
#define MOST_RESERVED (1 << 20) /* for a body that is declared but has not arrived */

static atomic_size_t buffered;

static void release(Call *call)
{
    buffered -= call->kept;
    call->kept = 0;
    g_clear_pointer(&call->body, g_free);
    call->room = 0;
    if (call->inflater)
        inflateEnd(call->inflater);
    g_clear_pointer(&call->inflater, g_free);
}

static void refuse_size(Call *call)
{
    g_set_error(&call->error, TAILMARK_ERROR, ERROR_TOO_LARGE, "body: is larger than the limit of %zu bytes%s",
                call->exchange.body_limit, call->inflater ? " once unpacked" : "");
}

static guint64 declared_length(const Call *call)
{
    const char *length = exchange_header(&call->exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? g_ascii_strtoull(length, NULL, 10) : 0;
}

static enum MHD_Result count_framing(void *count, enum MHD_ValueKind kind, const char *name, const char *value)
{
    *(int *)count += g_ascii_strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0 ||
                     g_ascii_strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0;
    return MHD_YES;
}

/* With two, a proxy in front and libmicrohttpd could disagree on where the body ends. */
static bool has_two_lengths(const Call *call)
{
    int count = 0;
    MHD_get_connection_values(call->connection, MHD_HEADER_KIND, count_framing, &count);
    return count > 1;
}

void body_begin(Call *call)
{
    const char *encoding = exchange_header(&call->exchange, MHD_HTTP_HEADER_CONTENT_ENCODING);
    bool gzipped = encoding && g_ascii_strcasecmp(encoding, "gzip") == 0;
    if (has_two_lengths(call)) {
        g_set_error(&call->error, TAILMARK_ERROR, ERROR_INVALID, "Content-Length: the body's length is given twice");
    } else if (declared_length(call) > call->exchange.body_limit) {
        refuse_size(call);
    } else if (encoding && !gzipped && g_ascii_strcasecmp(encoding, "identity") != 0) {
        g_set_error(&call->error, TAILMARK_ERROR, ERROR_INVALID, "Content-Encoding: only gzip is understood");
    } else {
        call->inflater = gzipped ? g_new0(z_stream, 1) : NULL;
        if (gzipped && inflateInit2(call->inflater, MAX_WBITS + 16) != Z_OK)
            g_set_error(&call->error, TAILMARK_ERROR, ERROR_UNAVAILABLE, "the server is short of memory");
    }
}

bool body_is_worth_draining(const Call *call)
{
    bool awaits_continue = !call->received && exchange_header(&call->exchange, MHD_HTTP_HEADER_EXPECT);
    return !awaits_continue && MAX(declared_length(call), call->received) <= MOST_DRAINED && !has_two_lengths(call);
}

/* Grows the buffer to hold the body so far and a NUL, but not past the declared length. False if memory is short. */
static bool make_room(Call *call)
{
    if (call->kept < call->room)
        return true;
    size_t declared = call->inflater ? 0 : declared_length(call);
    size_t room = call->kept + call->kept / 4;
    if (declared >= call->kept)
        room = MIN(MAX(room, MOST_RESERVED), declared);
    char *body = g_try_realloc(call->body, room + 1);
    if (!body)
        return false;
    call->body = body;
    call->room = room + 1;
    return true;
}

static void keep(Call *call, const char *data, size_t length)
{
    call->kept += length;
    size_t in_all = atomic_fetch_add(&buffered, length) + length;
    size_t most = call->exchange.only_reads ? LIMIT_BUFFERED_BYTES / 2 : LIMIT_BUFFERED_BYTES;
    if (call->kept > call->exchange.body_limit)
        refuse_size(call);
    else if (in_all > MAX(most, call->exchange.body_limit) || !make_room(call))
        g_set_error(&call->error, TAILMARK_ERROR, ERROR_UNAVAILABLE, "the server is taking in too much at once");
    else
        *(char *)mempcpy(call->body + call->kept - length, data, length) = '\0';
}

static void keep_unpacked(Call *call, const char *data, size_t length)
{
    z_stream *stream = call->inflater;
    stream->next_in = (Bytef *)data;
    stream->avail_in = (uInt)length;
    do {
        char unpacked[32768];
        stream->next_out = (Bytef *)unpacked;
        stream->avail_out = sizeof unpacked;
        int code = inflate(stream, Z_NO_FLUSH);
        call->inflated = code == Z_STREAM_END;
        if ((code != Z_OK && code != Z_BUF_ERROR && !call->inflated) || (call->inflated && stream->avail_in))
            g_set_error(&call->error, TAILMARK_ERROR, ERROR_INVALID, "body: is not valid gzip");
        else
            keep(call, unpacked, sizeof unpacked - stream->avail_out);
    } while (!call->error && !call->inflated && (stream->avail_in || !stream->avail_out));
}

void body_add(Call *call, const char *data, size_t length)
{
    call->received += length;
    if (!call->error && call->received > call->exchange.body_limit)
        refuse_size(call);
    else if (!call->error)
        (call->inflater ? keep_unpacked : keep)(call, data, length);
    if (call->error)
        release(call);
}

void body_end(Call *call)
{
    if (!call->error && call->inflater && !call->inflated)
        g_set_error(&call->error, TAILMARK_ERROR, ERROR_INVALID, "body: the gzip data is cut short");
    if (call->error)
        return;
    call->exchange.body = call->body ? call->body : "";
    call->exchange.body_length = call->kept;
}

void exchange_free_body(Exchange *exchange)
{
    exchange->body = NULL;
    exchange->body_length = 0;
    release((Call *)exchange);
}
