/* Gathers a handler's reply: in memory while it is short and there is room, and else in a temporary file. */
#include "api/request.h"

#define FIRST_SPOOL_BYTES (4 << 20) /* above a history of the usual length */
#define SHORT_BYTES (32 << 10)      /* about what a socket takes at once, so it is not counted */

static Quota unsent = QUOTA(64 << 20, 48 << 20);

GString *reply_text(Request *request, const char *type, const char *filename)
{
    if (filename) {
        g_autofree char *safe =
            g_strcanon(g_strndup(filename, 100), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
        g_autofree char *disposition = g_strdup_printf("attachment; filename=\"%s\"", safe);
        reply_header(request->exchange, "Content-Disposition", disposition);
    }
    request->type = type;
    request->text = g_string_new(NULL);
    return request->text;
}

static size_t unspooled(const Request *request)
{
    return request->text ? request->text->len : request->out.length;
}

/* After a failure the bytes are dropped, as the reply will be. */
static void spool_all(Request *request)
{
    const char *bytes = request->text ? request->text->str : request->out.text;
    if (!request->spool_error)
        spool_write(&request->spool, request->exchange, bytes, unspooled(request), &request->spool_error);
    /* JSON comes in pages, and must on a full disk too. */
    if (!request->text && !request->spool && g_error_matches(request->spool_error, TAILMARK_ERROR, ERROR_DISK_FULL)) {
        g_clear_error(&request->spool_error);
        request->stays_in_memory = true;
        return;
    }
    if (request->text)
        g_string_truncate(request->text, 0);
    request->out.length = 0;
}

static void spool_if_long(void *context)
{
    Request *request = context;
    if (!request->stays_in_memory && unspooled(request) >= (request->spool ? JSON_DRAIN_BYTES : FIRST_SPOOL_BYTES))
        spool_all(request);
}

static bool has_spooled_well(const Request *request, GError **error)
{
    if (request->spool_error)
        g_propagate_error(error, g_error_copy(request->spool_error));
    return !request->spool_error;
}

bool reply_spool(Request *request, GError **error)
{
    db_let_go(request->db);
    spool_if_long(request);
    return has_spooled_well(request, error);
}

void reply_reset(Request *request)
{
    json_writer_clear(&request->out);
    if (request->exchange->only_reads)
        request->out = (JsonWriter){.drain = spool_if_long, .context = request};
    if (request->text)
        g_string_free(g_steal_pointer(&request->text), true);
    g_clear_pointer(&request->spool, spool_free);
    g_clear_error(&request->spool_error);
    claim_release(&request->room);
    request->stays_in_memory = false;
}

/* A write has been done by now, so its reply is never refused. */
static bool may_stay_in_memory(Request *request)
{
    if (request->spool || request->spool_error)
        return false;
    if (unspooled(request) <= SHORT_BYTES)
        return true;
    request->room = (Claim){&unsent};
    return claim_resize(&request->room, unspooled(request), NO_WAIT) || !request->exchange->only_reads;
}

bool reply_finish(Request *request, GError **error)
{
    const char *type = request->text ? request->type : "application/json";
    if (!request->text && (request->out.length || request->spool))
        json_append(&request->out, "\n", 1);
    if (!request->out.failed && !may_stay_in_memory(request)) {
        spool_all(request);
        if (!has_spooled_well(request, error))
            return false;
        request->out.failed = !request->spool;
    }
    if (request->out.failed)
        return fail(error, ERROR_UNAVAILABLE, "the server is short of memory for this reply; try again shortly");
    size_t length = unspooled(request);
    char *body =
        request->text ? g_string_free(g_steal_pointer(&request->text), false) : g_steal_pointer(&request->out.text);
    request->out = (JsonWriter){0};
    if (body && !request->spool)
        reply_owned(request->exchange, request->status, type, body, length);
    else
        g_free(body);
    return !request->spool || spool_reply(request->spool, request->exchange, type, error);
}
