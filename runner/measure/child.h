/* What every child process that is started with G_SPAWN_DO_NOT_REAP_CHILD needs. */
#pragma once
#include <stdbool.h>
#include <sys/wait.h>

/* A GSpawnChildSetupFunc. In a session of its own the child cannot wait for a password on the terminal, and one signal
 * to -pid ends its whole family. It gets SIGTERM if this process dies. */
void child_detach(void *unused);

/* Fills *end without waiting. The child is not reaped, so its number stays ours and is safe to signal. */
bool child_has_ended(pid_t pid, siginfo_t *end);

/* Waits for the child's end, and gives its wait status, or -1. */
int child_reap(pid_t pid);
