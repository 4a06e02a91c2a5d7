/* HTTP through libcurl, which is loaded on first use. Certificates are verified, and redirects are never followed, so
 * a credential goes only to the address that it was meant for. One thread only. */
#pragma once
#include "core/json/reader.h"
#include <stdio.h>

/* How long to keep trying, counted from the first failure. */
typedef struct {
    double unreachable_seconds; /* while no connection can be made */
    double busy_seconds;        /* once the server has answered 429, 502, 503 or 504, or has cut a request short */
} RetryLimits;

#define DEFAULT_RETRY_LIMITS ((RetryLimits){.unreachable_seconds = 6, .busy_seconds = 90})

typedef struct {
    const char *method, *url;
    char *const *headers; /* "Name: value" lines, ended by NULL */
    const char *body;     /* or NULL */
    FILE *download;       /* receives a 2xx reply in place of HttpReply.body */
    bool repeatable;      /* harmless to send again when nobody knows whether it arrived */
} HttpRequest;

typedef struct {
    int status;
    GString *body;
    char *location; /* of a redirect */
    bool is_behind; /* the server could not analyse its last runs, so its findings may be old */
} HttpReply;

void http_reply_clear(HttpReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpReply, http_reply_clear)

typedef struct Http Http;

/* Keeps its connections open between requests. `ca_file` replaces the system's authorities, and may be NULL. */
Http *http_new(const char *ca_file, GError **error);
void http_free(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_free)

/* `on_wait`, which may be NULL, hears once a request why it is being tried again. */
void http_set_retry_limits(Http *http, RetryLimits retry_limits, void (*on_wait)(const char *why));

/* Sends a request, with back-off and Retry-After, and fills *reply, which starts as {0}. True when a reply came,
 * whatever its status; otherwise the error is ERROR_UNAVAILABLE or, for what waiting cannot cure, ERROR_INTERNAL. */
bool http_send(Http *http, const HttpRequest *request, HttpReply *reply, GError **error);

/* The JSON of a 2xx reply, or an empty object when it has no body. Any other reply is an error whose code is the status
 * and whose message is the reply's `detail` or `message`. */
cJSON *http_reply_json(const HttpReply *reply, GError **error);

/* Whether the address names this machine. Such a request never goes through a proxy. */
bool http_is_loopback(const char *url);

/* "Authorization: Bearer TOKEN" for the caller to free. Fails for a token that would break the header. */
char *http_bearer_header(const char *token, GError **error);
