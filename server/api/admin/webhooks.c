/* Adding, listing, testing and removing a project's webhooks. */
#include "api/request.h"
#include "jobs/webhooks/message.h"
#include "jobs/webhooks/sender.h"
#include <math.h>

#define LIMIT_URL_BYTES 2048

static const char *const format_names[] = {[WEBHOOK_JSON] = "json", [WEBHOOK_SLACK] = "slack", NULL};

/* The secret is given only when the webhook is new. */
static void webhook_encode(JsonWriter *out, const Webhook *webhook, const char *secret)
{
    json_begin_object(out, NULL);
    json_int(out, "id", webhook->id);
    json_string(out, "url", webhook->url);
    json_string(out, "format", format_names[webhook->format]);
    json_time(out, "last_time", webhook->last_time);
    json_number(out, "last_status", webhook->last_status ? (double)webhook->last_status : NAN);
    json_string(out, "last_error", webhook->last_error);
    json_int(out, "pending", webhook->pending);
    json_int(out, "dropped", webhook->dropped);
    if (secret)
        json_string(out, "secret", secret);
    json_end_object(out);
}

/* Only the host is logged, since the rest of a URL is often the receiver's secret. */
static void webhook_state(JsonWriter *out, const Webhook *webhook)
{
    g_autofree char *host = NULL;
    g_uri_split_network(webhook->url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, NULL, &host, NULL, NULL);
    json_begin_object(out, NULL);
    json_int(out, "id", webhook->id);
    json_string(out, "host", host);
    json_string(out, "format", format_names[webhook->format]);
    json_end_object(out);
}

static bool list_webhooks(Request *request, GError **error)
{
    Page page;
    if (!query_page(request, &page, error))
        return false;
    g_autoptr(GPtrArray) webhooks = webhooks_list(request->db, request->project->id, page.cursor[0]);
    for (const Webhook *webhook; (webhook = page_step(request, &page, "webhooks", webhooks, 1));) {
        webhook_encode(&request->out, webhook, NULL);
        page.cursor[0] = webhook->id;
    }
    return true;
}

static bool has_room(Request *request, const char *url, GError **error)
{
    g_autoptr(GPtrArray) others = webhooks_list(request->db, request->project->id, 0);
    for (guint i = 0; i < others->len; i++) {
        const Webhook *other = others->pdata[i];
        if (g_str_equal(other->url, url))
            return fail(error, ERROR_CONFLICT, "url: webhook %" G_GINT64_FORMAT " has it already", other->id);
    }
    return others->len < LIMIT_WEBHOOKS ||
           fail(error, ERROR_CONFLICT, "webhooks: a project has at most %d; remove one first", LIMIT_WEBHOOKS);
}

static bool create_webhook(Request *request, GError **error)
{
    g_autofree char *url = NULL;
    int format = WEBHOOK_JSON;
    if (!field_name(request->body, "url", LIMIT_URL_BYTES, &url, error) ||
        !field_choice(request->body, "format", format_names, &format, error) || !fields_all_read(request->body, error))
        return false;
    if (!url)
        return fail(error, ERROR_INVALID, "url: is required");
    if (!webhook_url_check(g_strstrip(url), error) || !has_room(request, url, error))
        return false;

    g_autofree char *secret = webhook_secret_new();
    Webhook webhook = {.url = url, .format = (WebhookFormat)format};
    webhook.id = webhook_add(request->db, request->project->id, url, webhook.format, secret);
    webhook_encode(&request->out, &webhook, secret);
    webhook_state(&request->activity.after, &webhook);
    request->status = 201;
    return true;
}

static bool remove_webhook(Request *request, GError **error)
{
    g_autoptr(Webhook) webhook = webhook_load(request->db, request->project->id, request->id);
    if (!webhook || !webhook_remove(request->db, request->project->id, request->id))
        return not_found(request, "webhook", error);
    webhook_state(&request->activity.before, webhook);
    return true;
}

static bool test_webhook(Request *request, GError **error)
{
    g_autoptr(Webhook) webhook = webhook_load(request->db, request->project->id, request->id);
    if (!webhook)
        return not_found(request, "webhook", error);
    g_autoptr(Message) message = message_new();
    g_auto(RenderedMessage) rendered =
        message_render(message, webhook->format, (LinkBase){request->app->url, request->project->name});
    delivery_add(request->db, webhook, rendered.id, rendered.body);
    json_begin_object(&request->out, NULL);
    json_string(&request->out, "id", rendered.id);
    json_end_object(&request->out);
    webhook_state(&request->activity.after, webhook);
    request->status = 202;
    return true;
}

#define WEBHOOKS PROJECT_PATH "/webhooks"

/* A webhook can call whatever the server can reach, and its URL is a secret, so a project's own admin has no say. */
const Route webhook_routes[] = {
    {"GET", WEBHOOKS, ACCESS_ADMIN, IN_READ, list_webhooks, .server_wide = true},
    {"POST", WEBHOOKS, ACCESS_ADMIN, IN_WRITE, create_webhook, .logs = "webhook.created", .takes_object = true,
     .creates_project = true, .server_wide = true},
    {"DELETE", WEBHOOKS "/{id}", ACCESS_ADMIN, IN_WRITE, remove_webhook, .logs = "webhook.deleted",
     .server_wide = true},
    {"POST", WEBHOOKS "/{id}/test", ACCESS_ADMIN, IN_WRITE, test_webhook, .logs = "webhook.tested",
     .server_wide = true},
    {0},
};
