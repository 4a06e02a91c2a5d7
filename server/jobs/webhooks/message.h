/* What a webhook is sent: alerts that belong together, as JSON or in Slack's form. */
#pragma once
#include "store/findings/alerts.h"
#include "store/findings/webhooks.h"

/* Where the links of a message lead. */
typedef struct {
    const char *server_url, *project;
} LinkBase;

typedef struct Message Message;

/* With no alert added, it is a test message. */
Message *message_new(void);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

/* Takes over the alert. A message counts every alert, and keeps only the worst. */
void message_add(Message *message, Alert *alert);

/* A message as it waits in the queue. */
typedef struct {
    char *id, *body;
} RenderedMessage;

/* Gives it a new id. The body is NULL if memory ran out. */
RenderedMessage message_render(const Message *message, WebhookFormat format, LinkBase base);
void rendered_message_clear(RenderedMessage *rendered);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RenderedMessage, rendered_message_clear)
