/* What the files of server/http/ share. */
#pragma once
#include "http/http.h"
#include <microhttpd.h>
#include <zlib.h>

typedef struct {
    Exchange exchange;
    struct MHD_Connection *connection;
    gint64 started;
    bool is_active;   /* it has all arrived, so a server that is stopping waits for its reply */
    GPtrArray *query; /* names and values in turn */
    GError *error;

    char *body;
    size_t room;
    z_stream *inflater;
    bool inflated;   /* the gzip stream has ended */
    size_t received; /* bytes as sent, also those thrown away */
    size_t kept;     /* the body's length, which counts against LIMIT_BUFFERED_BYTES */

    GPtrArray *headers; /* of the reply: names and values in turn */
    struct MHD_Response *response;
    size_t response_length;
    int status;
} Call;

/* exchange.c */
bool call_read_query(Call *call, GError **error);

/* body.c: each records a failure in call->error, after which data is only counted. */
void body_begin(Call *call);
void body_add(Call *call, const char *data, size_t length);
void body_end(Call *call);
/* Whether to wait for the end of a refused body: a client that is still sending would else never see the reply. */
bool body_is_worth_draining(const Call *call);

/* reply.c: queues the handler's reply, or the problem document of call->error. */
enum MHD_Result reply_send(Call *call);

/* connections.c: deadlines and room for new clients. */
typedef struct Connections Connections;
Connections *connections_new(int request_seconds);
void connections_free(Connections *connections);
void connections_notify(void *connections, struct MHD_Connection *connection, void **state,
                        enum MHD_ConnectionNotificationCode code);
/* The server is waiting for the client, to send a request or to take `bytes` of a reply. */
void connection_set_waiting(Connections *connections, struct MHD_Connection *connection, size_t bytes);
/* The client is waiting for the server. */
void connection_set_working(Connections *connections, struct MHD_Connection *connection);
void connections_sweep(Connections *connections);
