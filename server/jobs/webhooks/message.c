/* What a webhook is sent: alerts that belong together, as JSON or in Slack's form. */
#include "jobs/webhooks/message.h"
#include "core/json/fields.h"
#include "core/report/render_text.h"
#include <math.h>

#define JSON_ALERTS 100
#define JSON_BYTES (128 << 10) /* no further alert is begun past it */

/* Slack refuses more than 50 blocks, 3,000 characters in one, or about 13,000 in all. */
#define SLACK_ALERTS 10
#define SLACK_TITLE_BYTES 250
#define SLACK_TEXT_BYTES 400
#define SLACK_LINK_BYTES 300

typedef enum { NEWS_FAILED, NEWS_BUDGET, NEWS_REGRESSED, NEWS_SILENT, NEWS_IMPROVED, NEWS_COUNT } News;

typedef struct {
    Alert *alert;
    News news;
    double size;
    int64_t others; /* benchmarks that took the same step */
} Item;

struct Message {
    GArray *items; /* worst first */
    int64_t total, counts[NEWS_COUNT];
};

static void item_clear(void *item)
{
    alert_free(((Item *)item)->alert);
}

Message *message_new(void)
{
    Message *message = g_new0(Message, 1);
    message->items = g_array_new(false, false, sizeof(Item));
    g_array_set_clear_func(message->items, item_clear);
    return message;
}

void message_free(Message *message)
{
    g_array_unref(message->items);
    g_free(message);
}

static const Item *item_at(const Message *message, guint index)
{
    return &g_array_index(message->items, Item, index);
}

static Item item_of(Alert *alert)
{
    if (!g_str_equal(alert->kind, "change"))
        return (Item){.alert = alert,
                      .news = g_str_equal(alert->kind, "failed")   ? NEWS_FAILED
                              : g_str_equal(alert->kind, "budget") ? NEWS_BUDGET
                                                                   : NEWS_SILENT};
    g_autoptr(cJSON) detail = json_parse(alert->detail, strlen(alert->detail), JSON_STRICT, NULL);
    bool improved = g_strcmp0(json_get_string(detail, "direction"), "improved") == 0;
    const cJSON *suite = json_get(detail, "suite");
    double size = fabs(log(json_get_number(suite ? suite : detail, "ratio")));
    return (Item){alert, improved ? NEWS_IMPROVED : NEWS_REGRESSED, isnan(size) ? INFINITY : size,
                  suite ? (int64_t)json_get_number(suite, "benchmarks") - 1 : 0};
}

static bool is_worse(const Item *one, const Item *other)
{
    return one->news != other->news ? one->news < other->news : one->size > other->size;
}

void message_add(Message *message, Alert *alert)
{
    Item item = item_of(alert);
    message->total++;
    message->counts[item.news] += 1 + item.others;
    guint place = message->items->len;
    while (place && is_worse(&item, item_at(message, place - 1)))
        place--;
    g_array_insert_val(message->items, place, item);
    g_array_set_size(message->items, MIN(message->items->len, JSON_ALERTS));
}

static char *headline(const Message *message, const char *project)
{
    static const char *const words[NEWS_COUNT] = {"failed", "over budget", "regressed", "stopped reporting",
                                                  "improved"};
    if (message->total <= 1)
        return g_strdup_printf("%s: %s", project,
                               message->total ? item_at(message, 0)->alert->title : "a test message from Tailmark");
    GString *text = g_string_new(project);
    for (News news = 0; news < NEWS_COUNT; news++)
        if (message->counts[news])
            g_string_append_printf(text, "%c %" G_GINT64_FORMAT " %s", text->len > strlen(project) ? ',' : ':',
                                   message->counts[news], words[news]);
    return g_string_free(text, false);
}

/* A message with what both forms say of it. */
typedef struct {
    const Message *message;
    LinkBase base;
    const char *id, *title, *project_url;
} Draft;

static char *commit_url_of(const Draft *draft, const Alert *alert)
{
    return alert->commit_path ? g_strconcat(draft->base.server_url, alert->commit_path, NULL) : NULL;
}

static void write_json(JsonWriter *out, const Draft *draft)
{
    const Message *message = draft->message;
    json_string(out, "id", draft->id);
    json_string(out, "event", message->total ? "alerts" : "test");
    json_time(out, "time", time_now());
    json_string(out, "project", draft->base.project);
    json_string(out, "title", draft->title);
    json_string(out, "url", draft->project_url);
    json_begin_array(out, "alerts");
    guint shown = 0;
    for (; shown < message->items->len && out->length < JSON_BYTES; shown++) {
        const Alert *alert = item_at(message, shown)->alert;
        g_autofree char *url = g_strconcat(draft->base.server_url, alert->path, NULL);
        g_autofree char *commit_url = commit_url_of(draft, alert);
        json_begin_object(out, NULL);
        json_int(out, "id", alert->id);
        json_string(out, "kind", alert->kind);
        json_string(out, "title", alert->title);
        json_string(out, "text", alert->text);
        json_string(out, "url", url);
        json_string(out, "commit_url", commit_url);
        json_raw(out, "detail", alert->detail);
        json_end_object(out);
    }
    json_end_array(out);
    json_int(out, "omitted", message->total - shown);
}

/* Appends one line of about `most` bytes at most. Slack's links and mentions begin with '<'. Services that copy its
 * form take a bare @name for a mention too, which an invisible word joiner prevents. */
static void append_slack_text(GString *out, const char *text, size_t most)
{
    g_autofree char *line = terminal_text(text);
    const char *c = line;
    for (size_t end = out->len + most; *c && out->len < end; c = g_utf8_next_char(c)) {
        const char *escape = *c == '&'   ? "&amp;"
                             : *c == '<' ? "&lt;"
                             : *c == '>' ? "&gt;"
                             : *c == '@' ? "@\u2060"
                                         : NULL;
        if (escape)
            g_string_append(out, escape);
        else
            g_string_append_unichar(out, g_utf8_get_char(c));
    }
    if (*c)
        g_string_append(out, "…");
}

/* Users' words go only where Slack reads no markup. */
static void write_slack_words(JsonWriter *out, const char *title, const char *text)
{
    g_autoptr(GString) words = g_string_new(NULL);
    append_slack_text(words, title, SLACK_TITLE_BYTES);
    if (text)
        append_slack_text(g_string_append_c(words, '\n'), text, SLACK_TEXT_BYTES);
    json_begin_object(out, NULL);
    json_string(out, "type", "section");
    json_begin_object(out, "text");
    json_string(out, "type", "plain_text");
    json_string(out, "text", words->str);
    json_bool(out, "emoji", false);
    json_end_object(out);
    json_end_object(out);
}

static void write_slack_link(JsonWriter *out, const char *url, const char *label)
{
    g_autofree char *link = g_markup_printf_escaped("<%s|%s>", url, label);
    json_begin_object(out, NULL);
    json_string(out, "type", "context");
    json_begin_array(out, "elements");
    json_begin_object(out, NULL);
    json_string(out, "type", "mrkdwn");
    json_string(out, "text", link);
    json_bool(out, "verbatim", true);
    json_end_object(out);
    json_end_array(out);
    json_end_object(out);
}

static void write_slack(JsonWriter *out, const Draft *draft)
{
    const Message *message = draft->message;
    g_autoptr(GString) notice = g_string_new(NULL);
    append_slack_text(notice, draft->title, SLACK_TITLE_BYTES);
    g_string_append_printf(notice, " %s", draft->project_url);
    json_string(out, "text", notice->str);
    json_bool(out, "mrkdwn", false);
    json_bool(out, "unfurl_links", false);

    json_begin_array(out, "blocks");
    if (message->total != 1)
        write_slack_words(out, draft->title, NULL);
    guint shown = MIN(message->items->len, SLACK_ALERTS);
    for (guint i = 0; i < shown; i++) {
        const Alert *alert = item_at(message, i)->alert;
        g_autofree char *url = g_strconcat(draft->base.server_url, alert->path, NULL);
        write_slack_words(out, message->total == 1 ? draft->title : alert->title, alert->text);
        write_slack_link(out, strlen(url) <= SLACK_LINK_BYTES ? url : draft->project_url, "Open in Tailmark");
    }
    g_autofree char *commit_url = shown ? commit_url_of(draft, item_at(message, 0)->alert) : NULL;
    if (commit_url && strlen(commit_url) <= SLACK_LINK_BYTES)
        write_slack_link(out, commit_url, "All that moved at this commit");
    g_autofree char *more = g_strdup_printf("And %" G_GINT64_FORMAT " more", message->total - shown);
    if (!shown || message->total > shown)
        write_slack_link(out, draft->project_url, shown ? more : "Open in Tailmark");
    json_end_array(out);
}

RenderedMessage message_render(const Message *message, WebhookFormat format, LinkBase base)
{
    g_autofree char *title = headline(message, base.project);
    g_autofree char *project_url = g_strconcat(base.server_url, "/projects/", base.project, NULL);
    char *id = g_uuid_string_random();
    JsonWriter out = {0};
    json_begin_object(&out, NULL);
    (format == WEBHOOK_SLACK ? write_slack : write_json)(&out, &(Draft){message, base, id, title, project_url});
    json_end_object(&out);
    return (RenderedMessage){id, json_finish(&out)};
}

void rendered_message_clear(RenderedMessage *rendered)
{
    g_clear_pointer(&rendered->id, g_free);
    g_clear_pointer(&rendered->body, g_free);
}
