/* One connection to PostgreSQL: opening it, waiting on it for a bounded time, and what its failures mean. */
#pragma once
#include "store/db/driver.h"
#include <libpq-fe.h>

/* For an answer that takes the database no work, up to that to BEGIN: so a hung database shows soon. */
#define PROMPT_WAIT_MS 5000

#define MOST_QUEUED 64

/* Where the result of a statement in the pipeline goes. */
typedef struct {
    PGresult *result;
    bool is_due;
} Answer;

typedef struct {
    Db db;
    char *url;
    PGconn *handle;    /* NULL while there is no connection */
    int usual_wait_ms; /* for an answer: a little longer than statement_timeout, or -1 for no limit */
    int wait_ms;       /* for the next answer */
    bool committing;   /* a COMMIT of writes is on its way, so a failure leaves their fate unknown */
    struct {
        Answer *answer;   /* NULL where nobody will read it */
        bool is_last;     /* of those that were sent together */
    } queue[MOST_QUEUED]; /* the statements in the pipeline */
    int queued;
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

/* Gives the statement that is sent next a place in the pipeline. False after a failure. */
bool link_queue(Link *link, Answer *answer);
/* Settles a pipeline that is full. */
void link_make_room(Link *link);
/* Sends what is queued, and does not wait. */
void link_send(Link *link);
/* Waits for all that was sent, and hands out the pipeline's answers. */
void link_settle(Link *link);
/* Frees an answer, whether it has come or not. */
void link_forget(Link *link, Answer *answer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)
