/* One connection to PostgreSQL: opening it, waiting on it for a bounded time, and what its failures mean. */
#pragma once
#include "store/db/driver.h"
#include <libpq-fe.h>

/* The wait for each answer until BEGIN has been answered. Those take no work, so a hung database shows soon. */
#define PROMPT_WAIT_MS 5000

#define MOST_QUEUED 64

typedef struct {
    Db db;
    char *url;
    PGconn *handle;    /* NULL while there is no connection */
    int usual_wait_ms; /* for an answer: a little longer than statement_timeout, or -1 for no limit */
    int wait_ms;       /* for the next answer */
    bool committing;   /* a COMMIT of writes is on its way, so a failure leaves their outcome unknown */
    int queued;        /* statements in the pipeline */
} Link;

/* Connects to the primary and sets the session up. The error has libpq's reason, and never the password. */
bool link_connect(Link *link, GError **error);
void link_drop(Link *link);

/* Takes what a PQsend function returned. */
bool link_sent(Link *link, int sent);
/* The next result of what was sent. NULL at the end of a statement, and once the connection is lost. A result that
 * tells of a failure sets the transaction's error. */
PGresult *link_next(Link *link);
/* Reads the answers to all that was sent, or up to the start of a COPY; in a pipeline, those to its next statement.
 * Returns the last, or NULL after a failure. */
PGresult *link_collect(Link *link);
/* Sends statements that have no parameters, and collects. */
PGresult *link_run(Link *link, const char *sql);

/* Makes a place in the pipeline for the statement that is sent next. False after a failure. */
bool link_queue(Link *link);
/* Drains a pipeline that is full. */
void link_make_room(Link *link);
/* Waits for all that was sent. Returns the result of the last statement, or NULL after a failure. */
PGresult *link_drain(Link *link);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)
