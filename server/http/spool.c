/* A reply too long to hold in memory. */
#include "http/spool.h"
#include "http/private.h"
#include <errno.h>
#include <unistd.h>

struct Spool {
    gzFile file; /* owns the descriptor */
    int descriptor;
    bool is_gzipped;
    Claim room;
};

Quota spool_quota = QUOTA(512 << 20, 320 << 20);

/* A refused claim is given up at once, so that of several files that grow side by side at least one is finished. */
bool spool_claim(Claim *claim, size_t bytes, int64_t deadline, GError **error)
{
    if (claim_resize(claim, bytes, deadline))
        return true;
    claim_release(claim);
    return fail(error, ERROR_UNAVAILABLE, "the server is holding too many long replies; try again shortly");
}

static bool cannot_write(GError **error)
{
    return fail(error, ERROR_DISK_FULL, "cannot write a long reply to %s: %s", g_get_tmp_dir(), g_strerror(errno));
}

static Spool *spool_new(bool is_gzipped)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "tailmark-XXXXXX", NULL);
    int descriptor = g_mkstemp(path);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    Spool spool = {gzdopen(descriptor, is_gzipped ? "w1" : "wT"), descriptor, is_gzipped, {&spool_quota}};
    if (spool.file)
        return g_memdup2(&spool, sizeof spool);
    close(descriptor);
    return NULL;
}

void spool_free(Spool *spool)
{
    gzclose(spool->file);
    claim_release(&spool->room);
    g_free(spool);
}

bool spool_write(Spool **spool, const Exchange *exchange, const char *bytes, size_t length, GError **error)
{
    g_autoptr(Spool) fresh = *spool ? NULL : spool_new(reply_wants_gzip(exchange));
    Spool *to = *spool ? *spool : fresh;
    if (!to || gzfwrite(bytes, 1, length, to->file) != length || gzflush(to->file, Z_SYNC_FLUSH) != Z_OK)
        return cannot_write(error);
    if (!spool_claim(&to->room, (size_t)gzoffset(to->file), NO_WAIT, error))
        return false;
    if (fresh)
        *spool = g_steal_pointer(&fresh);
    return true;
}

bool spool_reply(Spool *spool, Exchange *exchange, const char *type, GError **error)
{
    int descriptor = dup(spool->descriptor);
    bool ok = descriptor >= 0 && gzclose(g_steal_pointer(&spool->file)) == Z_OK;
    if (!ok) {
        cannot_write(error);
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    reply_header(exchange, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    if (spool->is_gzipped)
        reply_header(exchange, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    reply_file(exchange, type, descriptor);
    return true;
}
