/* Listens, and takes each request from its headers to its reply. */
#include "base/heap.h"
#include "base/quota.h"
#include "http/private.h"
#include <errno.h>
#include <netdb.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#define THREAD_STACK_BYTES (1 << 20)
#define CONNECTION_BUFFER_BYTES (128 << 10) /* bounds a request's URL and headers too */
#define STOP_WAIT_MS 10000

/* Reading a body can take forty times its size in memory, so bodies take turns. Large ones go one at a time in a lane
 * of their own, and so never hold up usual posts. */
#define SMALL_LANE_BYTES (2 << 20)
#define LARGE_BODY_BYTES (1 << 20)
#define COSTLY_BODY_BYTES (16 << 10) /* what a shorter one leaves in the heap is of no account */
#define HUGE_BODY_BYTES (8 << 20)

/* Reads have their own, so that writes go on whatever is being read. */
typedef struct {
    atomic_int handling;
    Quota small_bodies, large_bodies;
} Lanes;
#define EMPTY_LANES                                                                                                    \
    {                                                                                                                  \
        0, QUOTA(SMALL_LANE_BYTES, LARGE_BODY_BYTES), QUOTA(1, 1)                                                      \
    }

struct HttpServer {
    struct MHD_Daemon *daemon;
    HttpHandlers handlers;
    Connections *connections;
    int socket;
    char *url, *certificate, *key;
    atomic_int active; /* from the start of the handler to the end of the reply */
    atomic_bool stopping;
    Lanes reads, writes;
};

static Call *call_begin(HttpServer *server, struct MHD_Connection *connection, const char *method, const char *path)
{
    Call *call = g_new(Call, 1);
    *call = (Call){
        .exchange = {.method = g_str_equal(method, "HEAD") ? "GET" : method, .path = path, .is_secure = server->key},
        .connection = connection,
        .started = g_get_monotonic_time(),
        .query = g_ptr_array_new_with_free_func(g_free),
        .headers = g_ptr_array_new_with_free_func(g_free),
    };
    if (call_read_query(call, &call->error) &&
        server->handlers.admit(&call->exchange, server->handlers.context, &call->error))
        body_begin(call);
    return call;
}

static void call_handle(HttpServer *server, Call *call)
{
    size_t bytes = call->exchange.body_length;
    Lanes *lanes = call->exchange.only_reads ? &server->reads : &server->writes;
    Claim slot = {bytes >= LARGE_BODY_BYTES ? &lanes->large_bodies : &lanes->small_bodies};
    if (++lanes->handling > LIMIT_ACTIVE_REQUESTS || server->stopping) {
        g_set_error(&call->error, TAILMARK_ERROR, ERROR_UNAVAILABLE, "the server is %s; try again shortly",
                    server->stopping ? "stopping" : "overloaded");
    } else {
        claim_resize(&slot, bytes, NO_DEADLINE);
        server->handlers.handle(&call->exchange, &call->error);
        if (bytes >= COSTLY_BODY_BYTES)
            heap_trim(bytes >= HUGE_BODY_BYTES);
        claim_release(&slot);
    }
    lanes->handling--;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *data, size_t *length,
                                  void **state)
{
    HttpServer *server = context;
    Call *call = *state;
    if (!call) {
        /* A reply queued now closes the connection, so even a refusal waits for the end of the request if it can. */
        call = *state = call_begin(server, connection, method, path);
        return call->error && !body_is_worth_draining(call) ? reply_send(call) : MHD_YES;
    }
    if (*length) {
        body_add(call, data, *length);
        *length = 0;
        return call->error && !body_is_worth_draining(call) ? MHD_NO : MHD_YES;
    }
    call->is_active = true;
    server->active++;
    connection_set_working(server->connections, connection);
    body_end(call);
    if (!call->error)
        call_handle(server, call);
    exchange_free_body(&call->exchange);
    enum MHD_Result result = reply_send(call);
    connection_set_waiting(server->connections, connection, call->response_length);
    return result;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code)
{
    HttpServer *server = context;
    Call *call = g_steal_pointer(state);
    if (!call)
        return;
    server->handlers.finish(&call->exchange, call->status, call->error,
                            (double)(g_get_monotonic_time() - call->started) / G_USEC_PER_SEC);
    server->active -= call->is_active;
    connection_set_waiting(server->connections, connection, 0);
    exchange_free_body(&call->exchange);
    if (call->response)
        MHD_destroy_response(call->response);
    g_ptr_array_unref(call->query);
    g_ptr_array_unref(call->headers);
    g_clear_error(&call->error);
    g_free(call);
}

/* The library would decode %2F and %00 in the path before anything could tell them from the real thing. */
static size_t leave_encoded(void *context, struct MHD_Connection *connection, char *text)
{
    return strlen(text);
}

static int bind_address(const struct addrinfo *address)
{
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, address->ai_addr, address->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

static bool open_socket(HttpServer *server, const char *where, GError **error)
{
    g_autofree char *uri = g_strconcat("//", where, NULL);
    g_autofree char *host = NULL;
    int port;
    if (!g_uri_split(uri, G_URI_FLAGS_NONE, NULL, NULL, &host, &port, NULL, NULL, NULL, NULL) || !host || !*host ||
        port < 0)
        return fail(error, ERROR_INVALID, "--listen: expected HOST:PORT, such as 127.0.0.1:8080, not '%s'", where);
    char service[NI_MAXSERV];
    g_snprintf(service, sizeof service, "%d", port);
    struct addrinfo *addresses;
    int code = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (code != 0)
        return fail(error, ERROR_INVALID, "cannot listen on %s: %s", where, gai_strerror(code));

    /* "localhost" has two addresses, and every client tries the IPv4 one. */
    const struct addrinfo *chosen = addresses;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    server->socket = bind_address(chosen->ai_family == AF_INET ? chosen : addresses);
    int cause = errno;
    freeaddrinfo(addresses);
    if (server->socket < 0)
        return fail(error, ERROR_INVALID, "cannot listen on %s: %s", where, g_strerror(cause));

    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    getsockname(server->socket, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, NULL, 0, service, sizeof service, NI_NUMERICSERV);
    server->url = g_uri_join(G_URI_FLAGS_NONE, server->key ? "https" : "http", NULL, host,
                             (int)g_ascii_strtoll(service, NULL, 10), "", NULL, NULL);
    return true;
}

HttpServer *http_listen(const HttpOptions *options, GError **error)
{
    g_autoptr(HttpServer) server = g_new(HttpServer, 1);
    *server = (HttpServer){.socket = -1,
                           .connections = connections_new(options->request_seconds),
                           .reads = EMPTY_LANES,
                           .writes = EMPTY_LANES};
    if (!options->tls_certificate != !options->tls_key) {
        g_set_error(error, TAILMARK_ERROR, ERROR_INVALID, "--tls-cert and --tls-key go together");
        return NULL;
    }
    if (options->tls_key && (!g_file_get_contents(options->tls_certificate, &server->certificate, NULL, error) ||
                             !g_file_get_contents(options->tls_key, &server->key, NULL, error)))
        return NULL;
    return open_socket(server, options->listen, error) ? g_steal_pointer(&server) : NULL;
}

bool http_serve(HttpServer *server, const HttpHandlers *handlers, GError **error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    server->handlers = *handlers;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->socket},
        {MHD_OPTION_CONNECTION_LIMIT, LIMIT_CONNECTIONS},
        {MHD_OPTION_CONNECTION_TIMEOUT, LIMIT_IDLE_SECONDS},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES},
        {MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)leave_encoded},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, server},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)connections_notify, server->connections},
        {server->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, server->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, server->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    unsigned flags =
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | (server->key ? MHD_USE_TLS : 0);
    server->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return server->daemon ||
           fail(error, ERROR_INTERNAL, "cannot start serving%s",
                server->key ? ": check that the certificate and the key are PEM and belong together" : "");
}

const char *http_url(const HttpServer *server)
{
    return server->url;
}

void http_sweep(HttpServer *server)
{
    connections_sweep(server->connections);
}

void http_stop(HttpServer *server)
{
    server->stopping = true;
    for (int waited = 0; server->active && waited < STOP_WAIT_MS; waited++)
        g_usleep(1000);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    else if (server->socket >= 0)
        close(server->socket);
    connections_free(server->connections);
    g_free(server->url);
    g_free(server->certificate);
    g_free(server->key);
    g_free(server);
}
