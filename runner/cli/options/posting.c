/* The flags that say where a run comes from, and where it goes. */
#include "cli/options/options.h"

void origin_add_options(Origin *origin, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        TEXT_LIST_FLAG("meta", &origin->meta, "Record this with the run (repeatable)", "KEY=VALUE"),
        TEXT_FLAG("testbed", &origin->testbed,
                  "The kind of machine (default: TAILMARK_TESTBED, else ci in CI and local elsewhere)", "NAME"),
        TEXT_FLAG("commit", &origin->commit, "The commit measured (default: HEAD)", "REVISION"),
        TEXT_FLAG("branch", &origin->branch, "Its branch (default: from the CI or git)", "NAME"),
        TEXT_FLAG("pull-request", &origin->pull_request, "Its pull request", "NUMBER"),
        TEXT_FLAG("target-branch", &origin->target_branch, "The branch that it would join", "NAME"),
        SWITCH_FLAG("fork", &origin->fork, "The branch is a fork's"),
        TEXT_FLAG("default-branch", &origin->default_branch, "The repository's default branch", "NAME"),
        {0},
    };
    command_add_group(options, "Origin", entries);
}

void destination_add_options(Destination *destination, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        TEXT_FLAG("server", &destination->server,
                  "The server (default: TAILMARK_SERVER); its token is in TAILMARK_TOKEN or TAILMARK_TOKEN_FILE",
                  "URL"),
        TEXT_FLAG("project", &destination->project,
                  "The project (default: TAILMARK_PROJECT, tailmark.ini, the repository's name)", "NAME"),
        RAW_FLAG("ca-file", &destination->ca_file,
                 "Trust these certificate authorities (default: TAILMARK_CA_FILE, else the system's)", "FILE"),
        TEXT_FLAG("retry-for", &destination->retry_seconds,
                  "Keep trying a server that cannot be reached (default: TAILMARK_RETRY_FOR, else 6)", "SECONDS"),
        TEXT_FLAG("busy-for", &destination->busy_seconds,
                  "Keep trying a server that is busy or restarting (default: TAILMARK_BUSY_FOR, else 90)", "SECONDS"),
        {0},
    };
    command_add_group(options, "Server", entries);
}
