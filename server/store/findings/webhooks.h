/* Webhooks and their queues of messages. Whoever writes has locked the project. */
#pragma once
#include "store/db/db.h"

#define LIMIT_WEBHOOKS 20         /* of one project */
#define LIMIT_QUEUED_MESSAGES 500 /* of one webhook; the oldest make room */

typedef enum { WEBHOOK_JSON, WEBHOOK_SLACK } WebhookFormat;

/* Strings are owned. schema/005_webhooks.sql describes the fields. The URL is as secret as the secret. */
typedef struct {
    int64_t project, id;
    char *url, *secret;
    WebhookFormat format;
    int64_t last_alert, paced_until, dropped, last_time;
    int last_status;
    char *last_error;
    int64_t pending; /* messages in its queue */
} Webhook;

void webhook_free(Webhook *webhook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Webhook, webhook_free)

/* Returns the new id. It will hear only of alerts that come after it. */
int64_t webhook_add(Db *db, int64_t project, const char *url, WebhookFormat format, const char *secret);
/* NULL when there is none. */
Webhook *webhook_load(Db *db, int64_t project, int64_t id);
/* Those with ids above `after`, in the order of their ids. */
GPtrArray *webhooks_list(Db *db, int64_t project, int64_t after);
/* Removes its messages too. False when there is no such webhook. */
bool webhook_remove(Db *db, int64_t project, int64_t id);

/* The Webhooks of all projects that have alerts to gather, and whose paced_until is not after `paced_until`. */
GPtrArray *webhooks_behind(Db *db, int64_t paced_until);
/* Whether alerts came after `time` among those that the webhook has yet to gather; and whether any came before it. */
bool webhook_has_alerts_since(Db *db, const Webhook *webhook, int64_t time);
bool webhook_has_alerts_before(Db *db, const Webhook *webhook, int64_t time);
/* Notes the alerts up to `last_alert` as gathered. False if another server has gathered any since it was loaded. */
bool webhook_advance(Db *db, const Webhook *webhook, int64_t last_alert, int64_t paced_until);

/* Up to `limit` Webhooks of all projects that are not busy and have a message due, the longest idle first. */
GPtrArray *webhooks_due(Db *db, int64_t now, int64_t limit);

/* A message that this server has the lease to send. Strings are owned. */
typedef struct {
    int64_t id, lease;
    int tries; /* this one included */
    char *message_id, *body;
} Delivery;

void delivery_free(Delivery *delivery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delivery, delivery_free)

/* The messages that wait, in all projects. */
int64_t deliveries_count(Db *db);
void delivery_add(Db *db, const Webhook *webhook, const char *message_id, const char *body);
/* Leases the webhook until `lease`, and gives its oldest message that is due. NULL if another server was first. */
Delivery *delivery_claim(Db *db, const Webhook *webhook, int64_t now, int64_t lease);

/* How a try ended, and what follows from it. */
typedef struct {
    int64_t time;
    int status;         /* 0 with no answer */
    const char *error;  /* NULL once delivered */
    int64_t retry_at;   /* after an error; 0 gives the message up */
    int64_t rest_until; /* for the webhook's other messages */
} DeliveryOutcome;

/* Both end the lease. Releasing is for a try that was broken off, and does not count it. */
void delivery_finish(Db *db, const Webhook *webhook, const Delivery *delivery, const DeliveryOutcome *outcome);
void delivery_release(Db *db, const Webhook *webhook, const Delivery *delivery);
