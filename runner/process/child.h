/* Every process that the runner starts has a keeper: a process between the two, which adopts the child's orphans, and
 * kills all its descendants once the child has ended, on child_end, or when the runner dies in any way. The pid that
 * GLib gives is the keeper's. It ends last, with the child's status, and sleeps until then. */
#pragma once
#include <stdbool.h>
#include <sys/wait.h>

typedef enum {
    CHILD_IN_FOREGROUND, /* in our process group, so it may ask for a passphrase on the terminal */
    CHILD_IN_OWN_GROUP,
    CHILD_IN_OWN_SESSION, /* with no terminal to wait on */
} ChildPlace;

typedef struct {
    pid_t runner;
    ChildPlace place;
    int grace_seconds; /* from SIGTERM to SIGKILL, for a child that is ended early */
    /* The reading ends of the child's output pipes, or NULL. What still writes to them when the child ends, such as a
     * tee, is given a few seconds to finish. */
    const int *outputs;
    int output_count;
} KeeperSettings;

/* Call it just before each spawn. */
KeeperSettings keeper_settings(ChildPlace place, int grace_seconds);

/* A GSpawnChildSetupFunc that takes a KeeperSettings. It returns only in the child. */
void child_keep(void *keeper);

/* Runs a program to its end, and gives its standard output for the caller to free, or NULL if it cannot be started.
 * `directory` may be NULL. */
char *child_output(const char *directory, char **argv, char **environment);

/* The rest are for G_SPAWN_DO_NOT_REAP_CHILD. */

/* Fills *end without waiting. The keeper is not reaped, so its number stays ours. */
bool child_has_ended(pid_t keeper, siginfo_t *end);

/* Whether the keeper has a process beside its child, such as a server that a script started. */
bool child_has_orphans(pid_t keeper);

/* Waits for the child's end, and gives its wait status, or -1. */
int child_reap(pid_t keeper);

/* Ends the child, if it still runs, and reaps it. */
void child_end(pid_t keeper);
