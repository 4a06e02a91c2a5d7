/* Signs messages as Standard Webhooks describes, and posts many at once. The server's only user of libcurl.
 * Nothing that it reports holds any part of a URL or of a receiver's reply. */
#pragma once
#include "store/findings/webhooks.h"

#define POST_TIMEOUT_SECONDS 10

/* These two are safe on any thread. The caller frees the secret. */
bool webhook_url_check(const char *url, GError **error);
char *webhook_secret_new(void);

typedef struct {
    bool done;
    int status;        /* 0 with no answer */
    const char *error; /* NULL for 2xx; lives for ever */
    int64_t retry_after_seconds;
} Answer;

/* For one thread. */
typedef struct Sender Sender;

Sender *sender_new(void);
/* Breaks off the posts under way. */
void sender_free(Sender *sender);

/* Starts a post. The delivery and the answer must live until the answer is done or the sender is freed. */
void sender_post(Sender *sender, const Webhook *webhook, const Delivery *delivery, Answer *answer);
/* Moves the posts on, and returns when one is done, when something has happened, or after `ms`. */
void sender_wait(Sender *sender, int ms);
