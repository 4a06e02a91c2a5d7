/* Calls to a Tailmark server's API. A path with no leading / is below the project ("runs", "series?limit=5"; "" is the
 * project itself). An error's code is the HTTP status, and its message the problem's detail; a server that cannot be
 * reached gives ERROR_UNAVAILABLE. Every call retries for as long as the client's RetryLimits allow. */
#pragma once
#include "client/http.h"

typedef struct Client Client;

/* `server` may end in a sub-path. With no scheme it is https, or http for this machine. `token` and `ca_file` may be
 * NULL. Nothing is sent yet. */
Client *client_new(const char *server, const char *project, const char *token, const char *ca_file, GError **error);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

void client_set_retry_limits(Client *client, RetryLimits retry_limits, void (*on_wait)(const char *why));

/* A sentence, borrowed, that follows a refusal for want of a token. */
void client_set_token_advice(Client *client, const char *advice);

/* The reply as JSON, or an empty object when it has no body. `json_body` may be NULL. */
cJSON *client_call(Client *client, const char *method, const char *path, const char *json_body, GError **error);

/* Whether the last call made something new, rather than finding it there. */
bool client_created(const Client *client);

/* GETs every page of a list, and returns the joined arrays named `member`, cut at `most` items. `path` has no limit. */
cJSON *client_list(Client *client, const char *path, const char *member, size_t most, GError **error);

/* Streams a reply into `to`. After a failure `to` may hold the start of it. */
bool client_download(Client *client, const char *method, const char *path, FILE *to, GError **error);

/* The whole address of a path: a page such as a reply's `url`, or a route. The caller frees it. */
char *client_url(const Client *client, const char *path);

/* Appends ?name=value or &name=value, escaped. A NULL value appends nothing. */
void query_add(GString *path, const char *name, const char *value);

/* The label of a reply's object with `benchmark`, `params` and `metric`. The caller frees it. */
char *reply_label(const cJSON *object);
