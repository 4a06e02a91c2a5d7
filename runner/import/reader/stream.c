/* Reads a file in pieces of whole lines. Its first bytes are kept until it is known to be a log, since a pipe cannot
 * be read again. */
#include "import/reader/stream.h"
#include "core/base/text.h"
#include "import/reader/internal.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#define PIECE_BYTES (256 << 10)

struct Stream {
    Import *import;
    int fd;
    bool owns_fd;
    bool at_end; /* of the file's own bytes */
    unsigned char bytes[PIECE_BYTES];
    size_t length;

    z_stream input; /* its next_in and avail_in hold what is left of `bytes`, packed or not */
    bool is_packed;
    int status; /* zlib's last */

    GString *text; /* the piece that was handed out, and the start of the line after it */
    size_t piece_length;
    char displaced; /* by the NUL that ends the piece */
};

static void read_more(Stream *stream)
{
    for (stream->length = 0; !stream->at_end && stream->length < sizeof stream->bytes;) {
        ssize_t got = read(stream->fd, stream->bytes + stream->length, sizeof stream->bytes - stream->length);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            import_fail(stream->import, "cannot read it: %s", g_strerror(errno));
        stream->at_end = got <= 0;
        stream->length += MAX(got, 0);
    }
    stream->input.next_in = stream->bytes;
    stream->input.avail_in = stream->length;
}

Stream *stream_open(Import *import, const char *path)
{
    bool is_stdin = g_str_equal(path, "-");
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        import_fail(import, "cannot open it: %s", g_strerror(errno));
        return NULL;
    }
    g_autoptr(Stream) stream = g_new0(Stream, 1);
    stream->import = import;
    stream->fd = fd;
    stream->owns_fd = !is_stdin;
    stream->text = g_string_new(NULL);
    read_more(stream);
    stream->is_packed = stream->length >= 2 && memcmp(stream->bytes, GZIP_MARK, 2) == 0;
    if (stream->is_packed)
        stream->status = inflateInit2(&stream->input, MAX_WBITS + 16);
    return import->error ? NULL : g_steal_pointer(&stream);
}

void stream_free(Stream *stream)
{
    if (stream->is_packed)
        inflateEnd(&stream->input);
    if (stream->owns_fd)
        close(stream->fd);
    g_string_free(stream->text, true);
    g_free(stream);
}

/* Adds up to a piece's worth of text from the bytes at hand, and returns how much. */
static size_t unpack_more(Stream *stream)
{
    z_stream *input = &stream->input;
    size_t before = stream->text->len;
    if (!stream->is_packed) {
        g_string_append_len(stream->text, (const char *)input->next_in, input->avail_in);
        input->avail_in = 0;
        return stream->text->len - before;
    }
    input->next_out = (Bytef *)g_string_set_size(stream->text, before + PIECE_BYTES)->str + before;
    input->avail_out = PIECE_BYTES;
    do {
        if (stream->status == Z_STREAM_END && input->avail_in)
            stream->status = inflateReset(input);
        if (stream->status == Z_OK || stream->status == Z_BUF_ERROR)
            stream->status = inflate(input, Z_NO_FLUSH);
    } while (stream->status == Z_STREAM_END && input->avail_in && input->avail_out);
    return g_string_truncate(stream->text, before + PIECE_BYTES - input->avail_out)->len - before;
}

static bool is_damaged(const Stream *stream)
{
    return stream->status != Z_OK && stream->status != Z_BUF_ERROR && stream->status != Z_STREAM_END;
}

/* The length of the text's whole lines, if one ends in its last `fresh` bytes. A last CR may be half of a CRLF. */
static size_t whole_lines(const GString *text, size_t fresh)
{
    const char *start = text->str + text->len - fresh, *last = memrchr(start, '\n', fresh);
    if (!last && fresh > 1)
        last = memrchr(start, '\r', fresh - 1);
    return last ? (size_t)(last + 1 - text->str) : 0;
}

static const char *hand_out(Stream *stream, size_t length)
{
    stream->piece_length = length;
    stream->displaced = stream->text->str[length];
    stream->text->str[length] = '\0';
    return stream->text->str;
}

const char *stream_first_piece(Stream *stream)
{
    if (stream->at_end && !stream->is_packed)
        return NULL;
    size_t length = whole_lines(stream->text, unpack_more(stream));
    bool is_short = stream->at_end && stream->text->len < PIECE_BYTES;
    if (is_short || !length || is_damaged(stream) || memchr(stream->text->str, '\0', length))
        return NULL;
    return skip_byte_order_mark(hand_out(stream, length));
}

char *stream_read_whole(Stream *stream, size_t *length)
{
    *length = stream->length;
    return source_read_rest(stream->import, stream->at_end ? -1 : stream->fd, stream->bytes, length);
}

/* Reads on until the text holds a whole line or the file ends, and gives the length of the next piece. */
static size_t fill(Stream *stream)
{
    Import *import = stream->import;
    while (!import->error) {
        size_t fresh = unpack_more(stream), length = whole_lines(stream->text, fresh);
        if (is_damaged(stream))
            source_fail_gzip(import, stream->status, stream->input.msg);
        else if (length)
            return length;
        else if (stream->text->len > IMPORT_LIMIT_LINE_BYTES)
            import_fail(import, "the next line is longer than the limit of %d MiB", IMPORT_LIMIT_LINE_BYTES >> 20);
        else if (fresh || stream->input.avail_in)
            continue;
        else if (!stream->at_end)
            read_more(stream);
        else if (stream->is_packed && stream->status != Z_STREAM_END)
            source_fail_gzip(import, Z_BUF_ERROR, NULL);
        else
            return stream->text->len;
    }
    return 0;
}

const char *import_next_piece(Import *import)
{
    Stream *stream = import->stream;
    if (!stream)
        return NULL;
    stream->text->str[stream->piece_length] = stream->displaced;
    g_string_erase(stream->text, 0, (gssize)stream->piece_length);
    size_t length = fill(stream);
    if (memchr(stream->text->str, '\0', length))
        import_fail(import, "a NUL byte follows, so the file is damaged");
    const char *piece = hand_out(stream, length);
    return length && !import->error ? piece : NULL;
}
