/* tailmark login: prints a link that signs a browser in. */
#include "cli/options/options.h"

static Status login_main(GOptionContext *options, GStrv *argv, GError **error)
{
    g_auto(Destination) destination = {0};
    destination_add_options(&destination, options);
    if (!command_parse(options, argv, error))
        return STATUS_ERROR;
    if (**argv) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "it takes no arguments: set TAILMARK_TOKEN");
        return STATUS_ERROR;
    }
    Client *client = destination_client(&destination, error);
    g_autoptr(cJSON) reply = client ? client_call(client, "POST", "/api/v1/signin-codes", NULL, error) : NULL;
    if (!reply)
        return STATUS_ERROR;

    /* Built on the address that was given here, which is known to reach the server. */
    const char *code = json_get_string(reply, "code");
    g_autoptr(GString) path = g_string_new("/signin#");
    g_string_append_uri_escaped(path, code ? code : "", NULL, false);
    g_autofree char *link = client_url(client, path->str);
    puts(link);
    return STATUS_OK;
}

const Command command_login = {
    .name = "login",
    .arguments = "",
    .summary = "Print a link that signs a browser in",
    .details = "The link works once, within ten minutes, and gives the browser the rights of your token.\n\n"
               "Example:\n  TAILMARK_TOKEN_FILE=tailmark.db.admin-token tailmark login --server 127.0.0.1:8080\n",
    .main = login_main,
};
