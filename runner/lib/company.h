/* What of a workload's own can keep it from its CPU. libc only. */
#pragma once
#include <stdbool.h>

#define CGROUP_LIST "/proc/self/cgroup"
#define CGROUP_ROOT "/sys/fs/cgroup"

/* How often a CPU quota has stopped the control groups in the file `list`, or those above them. */
long quota_throttles(const char *list, const char *root);

/* Whether this process has a child, may have had one unseen, or has a socket that may lead to a server. The file
 * `channel` does not count. */
bool process_has_company(int channel);
