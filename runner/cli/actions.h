/* Commands whose first argument is an action on a server: `tailmark token create`, `tailmark admin export`. */
#pragma once
#include "cli/command.h"
#include "client/client.h"

typedef struct {
    Client *client;
    const char *project;
    char **arguments; /* those after the action's name */
    void *flags;      /* the command's own */
} Invocation;

typedef struct {
    const char *name;
    const char *arguments; /* "RUN REASON": it takes as many as there are words */
    const char *flags;     /* which of the command's own flags it takes, as "--yes --json" */
    const char *summary;
    bool (*run)(const Invocation *invocation, GError **error);
} Action;

/* The main function of such a command. `actions` and `entries` each end with {0}; the entries, which are switches or
 * strings, point into `flags`. A flag that the action does not take is refused. */
Status actions_main(const Action *actions, const GOptionEntry *entries, void *flags, GOptionContext *options,
                    GStrv *argv, GError **error);

/* Sends a body, which may be NULL, and gives the reply. */
cJSON *action_call(const Invocation *invocation, const char *method, const char *path, const cJSON *body,
                   GError **error);

/* "runs/7" from "runs" and "7". NULL for what is no id. The caller frees it. */
char *action_id_path(const char *kind, const char *id, GError **error);

/* A whole number of days, as "30" or "30d". */
bool action_days(const char *flag, const char *text, int64_t *days, GError **error);
