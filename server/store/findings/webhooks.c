/* Webhooks and their queues of messages. */
#include "store/findings/webhooks.h"
#include "store/history/projects.h"

#define OF_WEBHOOK "FROM deliveries d WHERE d.project_id = w.project_id AND d.webhook_id = w.id"
#define SELECT_WEBHOOKS                                                                                                \
    "SELECT project_id, id, url, secret, format, last_alert, paced_until, dropped, last_time, last_status, "           \
    "last_error, (SELECT count(*) " OF_WEBHOOK ") FROM webhooks w "
#define NEW_ALERTS "SELECT id FROM alerts WHERE project_id = ?1 AND id > ?2 "
#define THIS_WEBHOOK " WHERE project_id = ?1 AND id = ?2"
#define ITS_QUEUE " WHERE project_id = ?1 AND webhook_id = ?2"

void webhook_free(Webhook *webhook)
{
    if (!webhook)
        return;
    g_free(webhook->url);
    g_free(webhook->secret);
    g_free(webhook->last_error);
    g_free(webhook);
}

static GPtrArray *read_webhooks(Rows *rows)
{
    GPtrArray *webhooks = g_ptr_array_new_with_free_func((GDestroyNotify)webhook_free);
    while (rows_next(rows)) {
        Webhook *webhook = g_new(Webhook, 1);
        *webhook = (Webhook){.project = rows_int(rows, 0),
                             .id = rows_int(rows, 1),
                             .url = g_strdup(rows_text(rows, 2)),
                             .secret = g_strdup(rows_text(rows, 3)),
                             .format = rows_int(rows, 4) ? WEBHOOK_SLACK : WEBHOOK_JSON,
                             .last_alert = rows_int(rows, 5),
                             .paced_until = rows_int(rows, 6),
                             .dropped = rows_int(rows, 7),
                             .last_time = rows_int(rows, 8),
                             .last_status = (int)rows_int(rows, 9),
                             .last_error = g_strdup(rows_text(rows, 10)),
                             .pending = rows_int(rows, 11)};
        g_ptr_array_add(webhooks, webhook);
    }
    rows_free(rows);
    return webhooks;
}

int64_t webhook_add(Db *db, int64_t project, const char *url, WebhookFormat format, const char *secret)
{
    int64_t id = project_take_ids(db, project, 1); /* alerts take theirs from the same counter */
    db_exec(db, "INSERT INTO webhooks VALUES (?1, ?2, ?3, ?4, ?5, ?2, 0, 0, 0, NULL, NULL, NULL)", project, id, url,
            format, secret);
    return id;
}

Webhook *webhook_load(Db *db, int64_t project, int64_t id)
{
    g_autoptr(GPtrArray) found = read_webhooks(db_query(db, SELECT_WEBHOOKS THIS_WEBHOOK, project, id));
    return found->len ? g_ptr_array_steal_index(found, 0) : NULL;
}

GPtrArray *webhooks_list(Db *db, int64_t project, int64_t after)
{
    return read_webhooks(db_query(db, SELECT_WEBHOOKS "WHERE project_id = ?1 AND id > ?2 ORDER BY id", project, after));
}

bool webhook_remove(Db *db, int64_t project, int64_t id)
{
    db_exec(db, "DELETE FROM deliveries" ITS_QUEUE, project, id);
    return db_change(db, "DELETE FROM webhooks" THIS_WEBHOOK, project, id);
}

GPtrArray *webhooks_behind(Db *db, int64_t paced_until)
{
    return read_webhooks(db_query(db,
                                  SELECT_WEBHOOKS "WHERE paced_until <= ?1 AND last_alert < "
                                                  "(SELECT max(a.id) FROM alerts a WHERE a.project_id = w.project_id)",
                                  paced_until));
}

bool webhook_has_alerts_since(Db *db, const Webhook *webhook, int64_t time)
{
    return db_scalar(db, NEW_ALERTS "AND time > ?3 ORDER BY id DESC LIMIT 1", webhook->project, webhook->last_alert,
                     time);
}

bool webhook_has_alerts_before(Db *db, const Webhook *webhook, int64_t time)
{
    return db_scalar(db, NEW_ALERTS "AND time < ?3 LIMIT 1", webhook->project, webhook->last_alert, time);
}

bool webhook_advance(Db *db, const Webhook *webhook, int64_t last_alert, int64_t paced_until)
{
    return db_change(db, "UPDATE webhooks SET last_alert = ?4, paced_until = ?5" THIS_WEBHOOK " AND last_alert = ?3",
                     webhook->project, webhook->id, webhook->last_alert, last_alert, paced_until);
}

GPtrArray *webhooks_due(Db *db, int64_t now, int64_t limit)
{
    return read_webhooks(db_query(db,
                                  SELECT_WEBHOOKS "WHERE busy_until <= ?1 AND (SELECT min(d.due) " OF_WEBHOOK
                                                  ") <= ?1 ORDER BY busy_until LIMIT ?2",
                                  now, limit));
}

void delivery_free(Delivery *delivery)
{
    if (!delivery)
        return;
    g_free(delivery->message_id);
    g_free(delivery->body);
    g_free(delivery);
}

int64_t deliveries_count(Db *db)
{
    return db_scalar(db, "SELECT count(*) FROM deliveries");
}

static void count_dropped(Db *db, const Webhook *webhook, int64_t count)
{
    if (count)
        db_exec(db, "UPDATE webhooks SET dropped = dropped + ?3" THIS_WEBHOOK, webhook->project, webhook->id, count);
}

void delivery_add(Db *db, const Webhook *webhook, const char *message_id, const char *body)
{
    int64_t id = project_take_ids(db, webhook->project, 1);
    db_exec(db, "INSERT INTO deliveries VALUES (?1, ?2, ?3, 0, 0, ?4, ?5)", webhook->project, webhook->id, id,
            message_id, body);
    count_dropped(db, webhook,
                  db_change(db,
                            "DELETE FROM deliveries" ITS_QUEUE " AND id <= (SELECT id FROM deliveries" ITS_QUEUE
                            " ORDER BY id DESC LIMIT 1 OFFSET ?3)",
                            webhook->project, webhook->id, LIMIT_QUEUED_MESSAGES));
}

Delivery *delivery_claim(Db *db, const Webhook *webhook, int64_t now, int64_t lease)
{
    int64_t id =
        db_scalar(db, "SELECT min(id) FROM deliveries" ITS_QUEUE " AND due <= ?3", webhook->project, webhook->id, now);
    if (!id || !db_change(db, "UPDATE webhooks SET busy_until = ?4" THIS_WEBHOOK " AND busy_until <= ?3",
                          webhook->project, webhook->id, now, lease))
        return NULL;
    g_autoptr(Rows) rows = db_query(
        db, "UPDATE deliveries SET tries = tries + 1" ITS_QUEUE " AND id = ?3 RETURNING tries, message_id, body",
        webhook->project, webhook->id, id);
    if (!rows_next(rows))
        return NULL;
    Delivery *delivery = g_new(Delivery, 1);
    *delivery = (Delivery){.id = id,
                           .lease = lease,
                           .tries = (int)rows_int(rows, 0),
                           .message_id = g_strdup(rows_text(rows, 1)),
                           .body = g_strdup(rows_text(rows, 2))};
    return delivery;
}

/* False if the lease ran out and another server has taken over. */
static bool end_lease(Db *db, const Webhook *webhook, const Delivery *delivery, int64_t rest_until)
{
    return db_change(db, "UPDATE webhooks SET busy_until = ?4" THIS_WEBHOOK " AND busy_until = ?3", webhook->project,
                     webhook->id, delivery->lease, rest_until);
}

void delivery_finish(Db *db, const Webhook *webhook, const Delivery *delivery, const DeliveryOutcome *outcome)
{
    if (!end_lease(db, webhook, delivery, outcome->rest_until) && outcome->error)
        return;
    db_exec(db, "UPDATE webhooks SET last_time = ?3, last_status = ?4, last_error = ?5" THIS_WEBHOOK, webhook->project,
            webhook->id, outcome->time, db_optional(outcome->status), outcome->error);
    if (outcome->retry_at) {
        db_exec(db, "UPDATE deliveries SET due = ?4" ITS_QUEUE " AND id = ?3", webhook->project, webhook->id,
                delivery->id, outcome->retry_at);
        return;
    }
    int64_t removed =
        db_change(db, "DELETE FROM deliveries" ITS_QUEUE " AND id = ?3", webhook->project, webhook->id, delivery->id);
    count_dropped(db, webhook, outcome->error ? removed : 0);
}

void delivery_release(Db *db, const Webhook *webhook, const Delivery *delivery)
{
    if (end_lease(db, webhook, delivery, 0))
        db_exec(db, "UPDATE deliveries SET tries = tries - 1" ITS_QUEUE " AND id = ?3", webhook->project, webhook->id,
                delivery->id);
}
