/* Adding, listing, testing and removing a project's webhooks. */
#include "api/request.h"
#include "jobs/webhooks/message.h"
#include "jobs/webhooks/sender.h"

#define LIMIT_URL_BYTES 2048

static const char *const format_names[] = {[WEBHOOK_JSON] = "json", [WEBHOOK_SLACK] = "slack", NULL};

static void webhook_members(JsonWriter *out, const Webhook *webhook)
{
    json_int(out, "id", webhook->id);
    json_string(out, "url", webhook->url);
    json_string(out, "format", format_names[webhook->format]);
    json_time(out, "last_time", webhook->last_time);
    if (webhook->last_status)
        json_int(out, "last_status", webhook->last_status);
    else
        json_raw(out, "last_status", NULL);
    json_string(out, "last_error", webhook->last_error);
    json_int(out, "pending", webhook->pending);
    json_int(out, "dropped", webhook->dropped);
}

static bool list_webhooks(Request *request, GError **error)
{
    Page page;
    if (!query_page(request, &page, error))
        return false;
    g_autoptr(GPtrArray) webhooks = webhooks_list(request->db, request->project->id, page.cursor[0]);
    guint shown = (guint)MIN(webhooks->len, page.limit);
    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_begin_array(out, "webhooks");
    for (guint i = 0; i < shown; i++) {
        json_begin_object(out, NULL);
        webhook_members(out, webhooks->pdata[i]);
        json_end_object(out);
    }
    json_end_array(out);
    reply_next(request, shown ? &((const Webhook *)webhooks->pdata[shown - 1])->id : NULL, shown < webhooks->len);
    json_end_object(out);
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
    json_begin_object(&request->out, NULL);
    webhook_members(&request->out, &webhook);
    json_string(&request->out, "secret", secret);
    json_end_object(&request->out);
    request->status = 201;
    return true;
}

static bool remove_webhook(Request *request, GError **error)
{
    return webhook_remove(request->db, request->project->id, request->id) || not_found(request, "webhook", error);
}

static bool test_webhook(Request *request, GError **error)
{
    g_autoptr(Webhook) webhook = webhook_load(request->db, request->project->id, request->id);
    if (!webhook)
        return not_found(request, "webhook", error);
    g_autoptr(Message) message = message_new();
    g_auto(Letter) letter =
        message_render(message, webhook->format, (LinkBase){request->app->url, request->project->name});
    delivery_add(request->db, webhook, letter.id, letter.body);
    json_begin_object(&request->out, NULL);
    json_string(&request->out, "id", letter.id);
    json_end_object(&request->out);
    request->status = 202;
    return true;
}

#define WEBHOOKS PROJECT_PATH "/webhooks"

const Route webhook_routes[] = {
    {"GET", WEBHOOKS, ACCESS_ADMIN, IN_READ, .handle = list_webhooks},
    {"POST", WEBHOOKS, ACCESS_ADMIN, IN_WRITE, .handle = create_webhook, .takes_object = true, .creates_project = true},
    {"DELETE", WEBHOOKS "/{id}", ACCESS_ADMIN, IN_WRITE, .handle = remove_webhook},
    {"POST", WEBHOOKS "/{id}/test", ACCESS_ADMIN, IN_WRITE, .handle = test_webhook},
    {0},
};
