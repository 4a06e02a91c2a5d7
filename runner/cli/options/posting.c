/* The flags that say where a run comes from, and where it goes. */
#include "cli/options/options.h"

void origin_add_options(Origin *origin, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"meta", 0, 0, G_OPTION_ARG_STRING_ARRAY, &origin->meta, "Record this with the run (repeatable)", "KEY=VALUE"},
        {"testbed", 0, 0, G_OPTION_ARG_STRING, &origin->testbed,
         "The kind of machine (default: TAILMARK_TESTBED, else ci in CI and local elsewhere)", "NAME"},
        {"commit", 0, 0, G_OPTION_ARG_STRING, &origin->commit, "The commit measured (default: HEAD)", "REVISION"},
        {"branch", 0, 0, G_OPTION_ARG_STRING, &origin->branch, "Its branch (default: from the CI or git)", "NAME"},
        {"pull-request", 0, 0, G_OPTION_ARG_STRING, &origin->pull_request, "Its pull request", "NUMBER"},
        {"target-branch", 0, 0, G_OPTION_ARG_STRING, &origin->target_branch, "The branch that it would join", "NAME"},
        {"fork", 0, 0, G_OPTION_ARG_NONE, &origin->fork, "The branch is a fork's", NULL},
        {"default-branch", 0, 0, G_OPTION_ARG_STRING, &origin->default_branch, "The repository's default branch",
         "NAME"},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(options, entries, NULL);
}

void destination_add_options(Destination *destination, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"server", 0, 0, G_OPTION_ARG_STRING, &destination->server,
         "The server (default: TAILMARK_SERVER); its token is in TAILMARK_TOKEN or TAILMARK_TOKEN_FILE", "URL"},
        {"project", 0, 0, G_OPTION_ARG_STRING, &destination->project,
         "The project (default: TAILMARK_PROJECT, else the repository's name)", "NAME"},
        {"ca-file", 0, 0, G_OPTION_ARG_FILENAME, &destination->ca_file,
         "Trust these certificate authorities (default: TAILMARK_CA_FILE, else the system's)", "FILE"},
        {"retry-for", 0, 0, G_OPTION_ARG_STRING, &destination->retry_seconds,
         "Keep trying a server that cannot be reached (default: TAILMARK_RETRY_FOR, else 6)", "SECONDS"},
        {"busy-for", 0, 0, G_OPTION_ARG_STRING, &destination->busy_seconds,
         "Keep trying a server that is busy or restarting (default: TAILMARK_BUSY_FOR, else 90)", "SECONDS"},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(options, entries, NULL);
}
