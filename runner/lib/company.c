/* Looks for quotas, children and servers. */
#include "lib/company.h"
#include <dirent.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static long throttles_of(const char *root, const char *controllers, const char *group)
{
    static const char key[] = "nr_throttled ";
    char path[PATH_MAX], line[128];
    snprintf(path, sizeof path, "%s/%s%s/cpu.stat", root, controllers, group);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    long count = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            count = strtol(line + strlen(key), NULL, 10);
    fclose(file);
    return count;
}

long quota_throttles(const char *list, const char *root)
{
    FILE *file = fopen(list, "re");
    if (!file)
        return 0;
    long count = 0;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line; /* "ID:CONTROLLERS:GROUP", with no controllers in version 2 */
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (!group || (*controllers && !strstr(controllers, "cpu")))
            continue;
        for (char *end = group + (strcmp(group, "/") ? strlen(group) : 0); end; end = strrchr(group, '/')) {
            *end = '\0';
            count += throttles_of(root, controllers, group);
        }
    }
    fclose(file);
    return count;
}

/* An event loop wakes itself through a pair of sockets of its own. */
static bool leads_elsewhere(int file)
{
    struct ucred peer;
    return getsockopt(file, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 && peer.pid != getpid();
}

/* Then the kernel keeps no account of those that have ended. */
static bool disowns_children(void)
{
    struct sigaction action;
    return sigaction(SIGCHLD, NULL, &action) == 0 && (action.sa_handler == SIG_IGN || action.sa_flags & SA_NOCLDWAIT);
}

bool process_has_company(int channel)
{
    if (disowns_children() || waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
        return true;
    DIR *files = opendir("/proc/self/fd");
    if (!files)
        return true;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(files));) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        found = file > STDERR_FILENO && file != channel && leads_elsewhere(file);
    }
    closedir(files);
    return found;
}
