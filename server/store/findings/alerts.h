/* Alerts: the findings that webhooks and the feed announce, each once. Ids rise in the order of commit, since the
 * project is locked. */
#pragma once
#include "store/history/projects.h"

/* Every string is owned, and only the last may be NULL. Title and text are plain text that holds users' names. */
typedef struct {
    int64_t id, time;
    char *key;  /* a second alert with the same key is dropped */
    char *kind; /* "change", "budget", "failed" or "silent" */
    char *title, *text;
    char *path;        /* of the dashboard's page, below the server's URL: "/projects/demo/series/7?branch=main" */
    char *detail;      /* a JSON object */
    char *occasion;    /* the same for alerts that fit in one message, such as one commit's changes */
    char *commit_path; /* of its commit's page; set by alert_name_commit */
} Alert;

void alert_free(Alert *alert);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Alert, alert_free)

/* Stores an alert with a new id and the present time, unless its key is known. The project is locked. */
void alert_add(Db *db, int64_t project, const Alert *alert);
bool alert_exists(Db *db, int64_t project, const char *key);

/* Links a stored alert to its commit, if it has one, and `with_subject` ends its text with the commit's subject. No
 * stored text holds a subject, since not every reader may see it. */
void alert_name_commit(Db *db, const Project *project, Alert *alert, bool with_subject);

/* Alerts with ids above `id`, oldest first; and with ids below it, newest first. */
GPtrArray *alerts_after(Db *db, int64_t project, int64_t id, int64_t limit);
GPtrArray *alerts_before(Db *db, int64_t project, int64_t id, int64_t limit);
