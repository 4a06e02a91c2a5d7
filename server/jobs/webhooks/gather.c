/* Turns new alerts into queued messages, few enough that they are no flood. */
#include "jobs/webhooks/gather.h"
#include "core/json/fields.h"
#include "jobs/jobs.h"
#include "jobs/webhooks/message.h"
#include "store/history/analysis_queue.h"
#include "store/history/projects.h"

#define QUIET_MS 1000         /* with no new alert for this long, a commit's alerts are taken to be complete */
#define LONGEST_WAIT_MS 15000 /* for that quiet */
#define PACE_MS 60000         /* between gatherings, once a burst is used up */
#define BURST 10
#define MOST_MESSAGES 5 /* of one gathering; the last takes all further occasions */
#define ALERTS_AT_ONCE 500

typedef struct {
    const App *app;
    const Webhook *webhook;
    int64_t last_alert;
    GArray *outgoing;
} Gathering;

static bool alerts_are_complete(Db *db, const Webhook *webhook)
{
    int64_t now = time_now();
    return webhook_has_alerts_before(db, webhook, now - LONGEST_WAIT_MS) ||
           !(webhook_has_alerts_since(db, webhook, now - QUIET_MS) || analysis_queue_any(db, webhook->project));
}

/* One Message for each occasion, such as a commit, that the new alerts have. */
static GPtrArray *group_alerts(Db *db, Gathering *gathering)
{
    GPtrArray *messages = g_ptr_array_new_with_free_func((GDestroyNotify)message_free);
    g_autoptr(GPtrArray) occasions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Project) project = project_load(db, gathering->webhook->project);
    gathering->last_alert = gathering->webhook->last_alert;
    for (guint count = ALERTS_AT_ONCE; project && count == ALERTS_AT_ONCE;) {
        g_autoptr(GPtrArray) alerts =
            alerts_after(db, gathering->webhook->project, gathering->last_alert, ALERTS_AT_ONCE);
        count = alerts->len;
        for (guint i = 0; i < count; i++) {
            Alert *alert = g_steal_pointer(&alerts->pdata[i]);
            alert_name_commit(db, project, alert, true); /* the admin chose who hears */
            guint index = MOST_MESSAGES - 1;
            if (!g_ptr_array_find_with_equal_func(occasions, alert->occasion, g_str_equal, &index) &&
                messages->len < MOST_MESSAGES) {
                index = messages->len;
                g_ptr_array_add(occasions, g_strdup(alert->occasion));
                g_ptr_array_add(messages, message_new());
            }
            gathering->last_alert = alert->id;
            message_add(messages->pdata[index], alert);
        }
    }
    return messages;
}

static bool compose(Db *db, void *context, GError **error)
{
    Gathering *gathering = context;
    const Webhook *webhook = gathering->webhook;
    g_array_set_size(gathering->outgoing, 0);
    g_autoptr(Project) project = project_load(db, webhook->project);
    if (!project || !alerts_are_complete(db, webhook))
        return true;
    g_autoptr(GPtrArray) messages = group_alerts(db, gathering);
    for (guint i = 0; i < messages->len; i++) {
        RenderedMessage rendered =
            message_render(messages->pdata[i], webhook->format, (LinkBase){gathering->app->url, project->name});
        g_array_append_val(gathering->outgoing, rendered);
    }
    return true;
}

static bool enqueue(Db *db, void *context, GError **error)
{
    const Gathering *gathering = context;
    const Webhook *webhook = gathering->webhook;
    project_free(project_lock_quietly(db, webhook->project));
    int64_t now = time_now();
    if (!webhook_advance(db, webhook, gathering->last_alert, MAX(webhook->paced_until, now) + PACE_MS))
        return true;
    for (guint i = 0; i < gathering->outgoing->len; i++) {
        const RenderedMessage *rendered = &g_array_index(gathering->outgoing, RenderedMessage, i);
        delivery_add(db, webhook, rendered->id, rendered->body);
    }
    return true;
}

static bool gather_for(const App *app, const Webhook *webhook, GError **error)
{
    g_autoptr(GArray) outgoing = g_array_new(false, false, sizeof(RenderedMessage));
    g_array_set_clear_func(outgoing, (GDestroyNotify)rendered_message_clear);
    Gathering gathering = {.app = app, .webhook = webhook, .outgoing = outgoing};
    return store_read(app->store, compose, &gathering, error) &&
           (!outgoing->len || store_write(app->store, enqueue, &gathering, error));
}

static bool list_behind(Db *db, void *context, GError **error)
{
    GPtrArray **webhooks = context;
    g_clear_pointer(webhooks, g_ptr_array_unref);
    *webhooks = webhooks_behind(db, time_now() + (BURST - 1) * (int64_t)PACE_MS);
    return true;
}

bool gather_alerts(const App *app, GError **error)
{
    g_autoptr(GPtrArray) webhooks = NULL;
    bool listed = store_read(app->store, list_behind, (void *)&webhooks, error), ok = listed;
    for (guint i = 0; listed && i < webhooks->len && !server_is_stopping(); i++)
        ok &= gather_for(app, webhooks->pdata[i], ok ? error : NULL); /* one webhook holds up no other */
    return ok;
}
