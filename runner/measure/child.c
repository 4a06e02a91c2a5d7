/* Detaches, watches and reaps child processes. */
#include "measure/child.h"
#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

void child_detach(void *unused)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

bool child_has_ended(pid_t pid, siginfo_t *end)
{
    *end = (siginfo_t){0};
    return waitid(P_PID, (id_t)pid, end, WEXITED | WNOHANG | WNOWAIT) != 0 || end->si_pid != 0;
}

int child_reap(pid_t pid)
{
    int status = -1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}
