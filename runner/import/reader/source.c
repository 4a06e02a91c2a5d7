/* Gets a file's text into memory, within the size limit: from disk or standard input, through gzip and UTF-16. */
#include "core/base/text.h"
#include "import/reader/internal.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#define CHUNK_BYTES (64 << 10)
#define SCATTER UINT64_C(0x9e3779b97f4a7c15) /* odd, so near numbers end far apart and none is lost */

static void fail_too_large(Import *import, const char *verb)
{
    import_fail(import, "the file %s more than the limit of %d MiB", verb, IMPORT_LIMIT_BYTES >> 20);
}

char *source_read_rest(Import *import, int fd, const void *start, size_t *length)
{
    if (fd < 0)
        return g_string_free(g_string_new_len(start, (gssize)*length), false);
    struct stat status;
    size_t size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    size_t capacity = MAX(MIN(size, IMPORT_LIMIT_BYTES), *length) + CHUNK_BYTES;
    g_autofree char *bytes = memcpy(g_malloc(capacity + 1), start, *length);
    while (MAX(size, *length) <= IMPORT_LIMIT_BYTES) {
        if (*length == capacity) {
            capacity = MIN(2 * capacity, IMPORT_LIMIT_BYTES + CHUNK_BYTES);
            bytes = g_realloc(bytes, capacity + 1);
        }
        ssize_t got = read(fd, bytes + *length, capacity - *length);
        if (got == 0) {
            bytes[*length] = '\0';
            return g_steal_pointer(&bytes);
        }
        if (got < 0 && errno != EINTR) {
            import_fail(import, "cannot read it: %s", g_strerror(errno));
            return NULL;
        }
        *length += MAX(got, 0);
    }
    fail_too_large(import, "holds");
    return NULL;
}

char *source_read(Import *import, const char *path, size_t *length)
{
    if (g_str_equal(path, "-"))
        return source_read_rest(import, STDIN_FILENO, "", length);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        import_fail(import, "cannot open it: %s", g_strerror(errno));
        return NULL;
    }
    char *bytes = source_read_rest(import, fd, "", length);
    close(fd);
    return bytes;
}

uint64_t source_writing(const char *path)
{
    struct stat file;
    bool found = path && (g_str_equal(path, "-") ? fstat(STDIN_FILENO, &file) : stat(path, &file)) == 0;
    if (!found || !S_ISREG(file.st_mode))
        return (uint64_t)g_random_int() << 32 | g_random_int();
    uint64_t written = (uint64_t)file.st_mtim.tv_sec * 1000000000 + (uint64_t)file.st_mtim.tv_nsec;
    return (written * SCATTER + file.st_ino) * SCATTER;
}

void source_fail_gzip(Import *import, int status, const char *message)
{
    if (status == Z_BUF_ERROR)
        import_fail(import, "the gzip data is cut short");
    else
        import_fail(import, "the gzip data is damaged: %s", message ? message : zError(status));
}

/* Inflates every member, and returns their whole size. Whatever does not fit in `out` is only counted. */
static size_t inflate_into(Import *import, const char *packed, size_t length, char *out, size_t capacity)
{
    unsigned char overflow[CHUNK_BYTES];
    z_stream stream = {.next_in = (const Bytef *)packed, .avail_in = length};
    size_t total = 0;
    int status = inflateInit2(&stream, MAX_WBITS + 16);
    while (status == Z_OK && total <= IMPORT_LIMIT_BYTES) {
        size_t room = total < capacity ? capacity - total : sizeof overflow;
        stream.next_out = total < capacity ? (Bytef *)out + total : overflow;
        stream.avail_out = room;
        status = inflate(&stream, Z_NO_FLUSH);
        total += room - stream.avail_out;
        if (status == Z_STREAM_END && stream.avail_in > 0)
            status = inflateReset(&stream);
    }
    if (total > IMPORT_LIMIT_BYTES)
        fail_too_large(import, "unpacks to");
    else if (status != Z_STREAM_END)
        source_fail_gzip(import, status, stream.msg);
    inflateEnd(&stream);
    return total;
}

/* The size in the trailer is only a hint, so a file that unpacks past the limit never gets that much memory. */
static char *gunzip(Import *import, const char *packed, size_t *length)
{
    uint32_t hint;
    memcpy(&hint, packed + *length - sizeof hint, sizeof hint);
    size_t capacity = GUINT32_FROM_LE(hint) <= IMPORT_LIMIT_BYTES ? GUINT32_FROM_LE(hint) : 0;
    g_autofree char *text = g_malloc(capacity + 1);
    size_t total = inflate_into(import, packed, *length, text, capacity);
    if (import->error)
        return NULL;
    if (total > capacity) {
        text = g_realloc(text, total + 1);
        inflate_into(import, packed, *length, text, total);
    }
    text[total] = '\0';
    *length = total;
    return g_steal_pointer(&text);
}

char *source_decode(Import *import, char *bytes, size_t *length)
{
    if (bytes && *length >= 4 && g_str_has_prefix(bytes, GZIP_MARK)) {
        g_autofree char *packed = bytes;
        bytes = gunzip(import, packed, length);
    }
    if (bytes && !(bytes = text_decode(bytes, length)))
        import_fail(import, "its UTF-16 text is damaged or cut short");
    return bytes;
}

char *import_default_name(const Import *import)
{
    if (import->options->name)
        return g_strdup(import->options->name);
    char *name = g_path_get_basename(import->options->named_after ? import->options->named_after : import->path);
    if (g_str_has_suffix(name, ".gz") && strlen(name) > strlen(".gz"))
        name[strlen(name) - strlen(".gz")] = '\0';
    char *dot = strrchr(name, '.');
    if (dot && dot != name && g_ascii_isalpha(dot[1]))
        *dot = '\0';
    return name;
}

static char *side_path(const Import *import, const char *relative)
{
    g_autofree char *folder = g_path_get_dirname(import->path);
    return g_build_filename(folder, relative, NULL);
}

char *import_side_text(Import *import, const char *relative)
{
    g_autofree char *path = side_path(import, relative);
    if (!import->on_disk || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    Import side = {.path = path};
    size_t length = 0;
    char *text = source_decode(&side, source_read(&side, path, &length), &length);
    if (side.error)
        import_fail(import, "%s", side.error->message);
    g_clear_error(&side.error);
    return text;
}

const cJSON *import_side_json(Import *import, const char *relative)
{
    g_autofree char *path = side_path(import, relative);
    cJSON *tree = g_hash_table_lookup(import->side_files, path);
    g_autofree char *text = tree ? NULL : import_side_text(import, relative);
    if (!text)
        return tree;
    g_autoptr(GError) error = NULL;
    tree = json_parse(text, strlen(text), JSON_NON_FINITE | JSON_UNBOUNDED, &error);
    if (tree)
        g_hash_table_insert(import->side_files, g_steal_pointer(&path), tree);
    else
        import_fail(import, "%s beside it: %s", relative, error->message);
    return tree;
}
