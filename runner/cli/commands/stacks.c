/* tailmark stacks: prints a stored result's profile as folded stacks. */
#include "cli/actions.h"
#include "cli/options/options.h"

static Status stacks_main(GOptionContext *options, GStrv *argv, GError **error)
{
    gboolean tail = false;
    g_auto(Destination) destination = {0};
    const GOptionEntry entries[] = {SWITCH_FLAG("tail", &tail, "Those of slow calls, in place of typical ones"), {0}};
    command_add_flags(options, entries);
    destination_add_options(&destination, options);
    if (!command_parse(options, argv, error))
        return STATUS_ERROR;
    if (g_strv_length(*argv) != 1) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "name one result, by its id");
        return STATUS_ERROR;
    }
    g_autofree char *result = action_id_path("results", **argv, error);
    Client *client = result ? destination_client(&destination, error) : NULL;
    if (!client)
        return STATUS_ERROR;
    g_autofree char *path = g_strconcat(result, "/profile?format=folded&calls=", tail ? "tail" : "typical", NULL);
    return client_download(client, "GET", path, stdout, error) ? STATUS_OK : STATUS_ERROR;
}

const Command command_stacks = {
    .name = "stacks",
    .arguments = "RESULT",
    .summary = "Print a stored result's profile as folded stacks",
    .details = "RESULT is the id that ends the address of its page; 'tailmark history --csv' lists them too.\n\n"
               "Example:\n  tailmark stacks --tail 4813 > slow.folded\n",
    .main = stacks_main,
};
