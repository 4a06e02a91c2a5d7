/* The HTTP server: the only user of libmicrohttpd. Each connection has a thread, so a handler may block. */
#pragma once
#include "core/base/error.h"
#include <stdint.h>

#define LIMIT_CONNECTIONS 1000           /* near it, the connection that has waited longest for its client is closed */
#define LIMIT_ACTIVE_REQUESTS 256        /* reads being handled at once, and as many writes; more get 503 */
#define LIMIT_BUFFERED_BYTES (256 << 20) /* of all bodies being received, half of it closed to reads; more get 503 */
#define LIMIT_IDLE_SECONDS 30

typedef struct HttpServer HttpServer;

/* One request and its reply. */
typedef struct {
    const char *method; /* HEAD reads as GET */
    const char *path;   /* as sent: not decoded, and with no query */
    const char *body;   /* unpacked and NUL-terminated; set once it has all arrived */
    size_t body_length;
    size_t body_limit; /* set by `admit` */
    bool only_reads;   /* set by `admit`: it counts against the limits of reads, so that writes never wait for it */
    bool is_secure;    /* over this server's own TLS */
    void *state;       /* the handlers' own */
} Exchange;

typedef struct {
    /* Sees the headers before any of the body is kept. With an error, the body is thrown away. */
    bool (*admit)(Exchange *exchange, void *context, GError **error);
    /* Replies, or fails. An error is sent as an RFC 9457 problem document, with its code as the status. */
    bool (*handle)(Exchange *exchange, GError **error);
    /* Ends every exchange. `status` is 0 when the client left first; `error` is what it was told, or NULL. */
    void (*finish)(Exchange *exchange, int status, const GError *error, double seconds);
    void *context;
} HttpHandlers;

typedef struct {
    const char *listen;                    /* HOST:PORT; port 0 picks a free one */
    const char *tls_certificate, *tls_key; /* paths of PEM files, or NULL */
    int request_seconds;                   /* for a client to send its whole request */
} HttpOptions;

/* Binds the address. Clients wait until http_serve. */
HttpServer *http_listen(const HttpOptions *options, GError **error);
bool http_serve(HttpServer *server, const HttpHandlers *handlers, GError **error);
/* Where it listens: "http://127.0.0.1:8080". */
const char *http_url(const HttpServer *server);
/* Closes the connections that are past their deadline. Call it about once a second. */
void http_sweep(HttpServer *server);
/* Lets the requests being handled finish, and frees the server. */
void http_stop(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_stop)

/* NULL when absent. Query values are decoded, valid UTF-8 and free of NUL; an empty one counts as absent. */
const char *exchange_header(const Exchange *exchange, const char *name);
const char *exchange_cookie(const Exchange *exchange, const char *name);
const char *exchange_query(const Exchange *exchange, const char *name);
/* Every value of a repeated query parameter. The caller frees the list. */
GStrv exchange_query_all(const Exchange *exchange, const char *name);
/* The name of each parameter, once, even if it has no value. The caller frees the list. */
GStrv exchange_query_names(const Exchange *exchange);
/* The query as encoded text, with `value` in place of any that `name` has. The caller frees it. */
char *exchange_query_with(const Exchange *exchange, const char *name, const char *value);
bool exchange_accepts_gzip(const Exchange *exchange);
/* Frees the body ahead of the reply, once it has been read. */
void exchange_free_body(Exchange *exchange);

/* Sets a header, in place of any other of its name. A value with a line break in it is dropped. */
void reply_header(Exchange *exchange, const char *name, const char *value);
/* Takes over `body`, which is from malloc. A long one is compressed where that helps. */
void reply_owned(Exchange *exchange, int status, const char *type, char *body, size_t length);
/* The body lives for ever. */
void reply_static(Exchange *exchange, int status, const char *type, const char *body, size_t length);
/* Whether a long reply to this client is worth compressing. */
bool reply_wants_gzip(const Exchange *exchange);
/* Takes over a file's descriptor, and sends the file from its start. */
void reply_file(Exchange *exchange, const char *type, int descriptor);
/* Sends the ETag. If the client has that version, replies 304 and returns true. */
bool reply_if_unchanged(Exchange *exchange, const char *etag);
