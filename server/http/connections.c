/* Deadlines, and room for new clients. libmicrohttpd's own time-out measures idleness only, so a client that sends a
 * byte a second would hold its connection for ever, and at its connection limit it would turn new clients away. */
#include "http/private.h"
#include <pthread.h>
#include <sys/socket.h>

#define SPARE_CONNECTIONS 100
#define SLOWEST_DOWNLOAD 65536 /* bytes a second */

typedef struct {
    int socket;
    gint64 deadline;
    GList link; /* in `waiting`, while its data is set */
} Connection;

struct Connections {
    pthread_mutex_t lock;
    int request_seconds, count;
    GQueue waiting; /* for their clients, the longest first */
};

Connections *connections_new(int request_seconds)
{
    Connections *connections = g_new(Connections, 1);
    *connections = (Connections){.lock = PTHREAD_MUTEX_INITIALIZER, .request_seconds = request_seconds};
    return connections;
}

void connections_free(Connections *connections)
{
    g_free(connections);
}

static void stop_waiting(Connections *connections, Connection *connection)
{
    if (connection->link.data)
        g_queue_unlink(&connections->waiting, &connection->link);
    connection->link.data = NULL;
}

static void start_waiting(Connections *connections, Connection *connection, size_t bytes)
{
    stop_waiting(connections, connection);
    gint64 seconds = connections->request_seconds + (gint64)(bytes / SLOWEST_DOWNLOAD);
    connection->deadline = g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
    connection->link.data = connection;
    g_queue_push_tail_link(&connections->waiting, &connection->link);
}

/* The connection's thread sees the end of its socket, and cleans up as for any client that left. */
static void cut(Connections *connections, Connection *connection)
{
    stop_waiting(connections, connection);
    shutdown(connection->socket, SHUT_RDWR);
}

void connections_notify(void *context, struct MHD_Connection *handle, void **state,
                        enum MHD_ConnectionNotificationCode code)
{
    Connections *connections = context;
    pthread_mutex_lock(&connections->lock);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        if (++connections->count > LIMIT_CONNECTIONS - SPARE_CONNECTIONS && connections->waiting.head)
            cut(connections, connections->waiting.head->data);
        Connection *connection = *state = g_new0(Connection, 1);
        connection->socket = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        start_waiting(connections, connection, 0);
    } else {
        connections->count--;
        stop_waiting(connections, *state);
        g_clear_pointer(state, g_free);
    }
    pthread_mutex_unlock(&connections->lock);
}

static Connection *connection_of(struct MHD_Connection *handle)
{
    return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void connection_set_waiting(Connections *connections, struct MHD_Connection *handle, size_t bytes)
{
    pthread_mutex_lock(&connections->lock);
    start_waiting(connections, connection_of(handle), bytes);
    pthread_mutex_unlock(&connections->lock);
}

void connection_set_working(Connections *connections, struct MHD_Connection *handle)
{
    pthread_mutex_lock(&connections->lock);
    stop_waiting(connections, connection_of(handle));
    pthread_mutex_unlock(&connections->lock);
}

void connections_sweep(Connections *connections)
{
    gint64 now = g_get_monotonic_time();
    pthread_mutex_lock(&connections->lock);
    for (GList *link = connections->waiting.head, *next; link; link = next) {
        next = link->next;
        if (((Connection *)link->data)->deadline < now)
            cut(connections, link->data);
    }
    pthread_mutex_unlock(&connections->lock);
}
