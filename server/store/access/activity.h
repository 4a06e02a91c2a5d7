/* The activity log: who changed what. Each project has one, and the server has its own as project 0. */
#pragma once
#include "store/db/db.h"

/* Strings are owned, and NULL where they do not apply. */
typedef struct {
    int64_t id, time;
    char *origin; /* identifies the entry wherever it travels */
    char *action; /* "NOUN.VERB" */
    bool imported;
    char *who;             /* a person's name, or else a token's */
    char *email, *subject; /* a person's */
    char *token;           /* the name of the token that was used */
    char *benchmark;       /* this and the next two say what it is about */
    int64_t change, run;
    int64_t series;       /* the change's, when read */
    char *before, *after; /* JSON objects */
} Activity;

void activity_free(Activity *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Activity, activity_free)

/* The project is locked. An entry with no origin gets one. If the log has its origin already, that entry takes over
 * its links to a change and a run in place of those that are gone, and this gives false. Secrets are masked. */
bool activity_add(Db *db, int64_t project, const Activity *entry);
/* For work that takes several transactions: brings the `after` of its one entry up to date. */
void activity_update(Db *db, int64_t project, const Activity *entry);

typedef struct {
    bool with_access;      /* entries about tokens, roles, people and webhooks too */
    const char *benchmark; /* under its old names too */
    int64_t change;        /* with the changes that share its triage */
    bool only_own;         /* with `change`: none that an import brought */
    int64_t run;
    int64_t before_time, before_id; /* 0 for the newest */
    int64_t limit;
} ActivityFilter;

/* Activity entries, newest first. */
GPtrArray *activity_list(Db *db, int64_t project, const ActivityFilter *filter);
/* Up to `limit` of them with ids above `after`, in order of arrival. */
GPtrArray *activity_after(Db *db, int64_t project, int64_t after, int64_t limit);
