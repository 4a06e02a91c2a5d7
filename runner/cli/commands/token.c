/* tailmark token: makes, lists and revokes tokens, for one project or for several. */
#include "cli/actions.h"
#include "cli/output/listing.h"
#include "core/json/fields.h"

#define DATE_LENGTH 10

typedef struct {
    char *scope, *expires, *projects;
    gboolean server_wide, json;
} Flags;

static const char *tokens_path(const Flags *flags)
{
    return flags->projects || flags->server_wide ? "/api/v1/tokens" : "tokens";
}

static cJSON *project_list(const char *given)
{
    cJSON *list = cJSON_CreateArray();
    g_autofree char *valid = g_utf8_make_valid(given, -1);
    g_auto(GStrv) names = g_strsplit_set(valid, ", ", -1);
    for (GStrv name = names; *name; name++)
        if (**name)
            cJSON_AddItemToArray(list, cJSON_CreateString(*name));
    return list;
}

/* A number of days becomes a time. The server reads, or refuses, anything else. */
static bool set_expiry(cJSON **body, const char *given, GError **error)
{
    char time[TIME_TEXT_SIZE];
    int64_t days;
    if (given && !strchr(given, '-')) {
        if (!action_days("--expires", given, &days, error))
            return false;
        time_text(time, time_now() + days * 86400000);
        given = time;
    }
    json_set_string(body, "expires", given);
    return true;
}

static bool create(const Invocation *invocation, GError **error)
{
    const Flags *flags = invocation->flags;
    g_autoptr(cJSON) body = NULL;
    json_set_string(&body, "name", invocation->arguments[0]);
    json_set_string(&body, "scope", flags->scope ? flags->scope : "read");
    if (flags->projects)
        json_set(&body, "projects", project_list(flags->projects));
    g_autoptr(cJSON) reply = set_expiry(&body, flags->expires, error)
                                 ? action_call(invocation, "POST", tokens_path(flags), body, error)
                                 : NULL;
    if (!reply)
        return false;
    g_autofree char *token = terminal_text(json_get_string(reply, "token"));
    if (flags->json)
        listing_print_json(reply);
    else
        puts(token);
    g_autofree char *project = g_strconcat("project ", invocation->project, NULL);
    note("made %s token %.0f of %s; it is not shown again", json_get_string(body, "scope"),
         json_get_number(reply, "id"), flags->projects ? "those projects" : project);
    return true;
}

static bool list(const Invocation *invocation, GError **error)
{
    g_autoptr(cJSON) tokens =
        client_list(invocation->client, tokens_path(invocation->flags), "tokens", SIZE_MAX, error);
    if (!tokens)
        return false;
    if (((const Flags *)invocation->flags)->json) {
        listing_print_json(tokens);
        return true;
    }
    g_autoptr(TextTable) table = text_table_new("rllll");
    text_table_add(table, "id", "scope", "made", "expires", "name");
    for (const cJSON *token = tokens->child; token; token = token->next) {
        g_autofree char *id = json_display(json_get(token, "id"));
        const char *name = json_get_string(token, "name");
        text_table_add(table, id, listing_cell(token, "scope", DATE_LENGTH).text,
                       listing_cell(token, "created", DATE_LENGTH).text,
                       listing_cell(token, "expires", DATE_LENGTH).text, name ? name : "");
    }
    listing_print_table(table);
    return true;
}

static bool revoke_token(const Invocation *invocation, GError **error)
{
    g_autofree char *path = action_id_path(tokens_path(invocation->flags), invocation->arguments[0], error);
    g_autoptr(cJSON) reply = path ? action_call(invocation, "DELETE", path, NULL, error) : NULL;
    if (reply)
        note("revoked token %s, and ended its sessions", invocation->arguments[0]);
    return reply;
}

static Status token_main(GOptionContext *options, GStrv *argv, GError **error)
{
    static const Action actions[] = {
        {"create", "NAME", "--scope --expires --projects --json", "Make a token, and print it once", create},
        {"list", "", "--server-wide --json", "List the project's tokens", list},
        {"revoke", "ID", "--server-wide", "Revoke a token", revoke_token},
        {0},
    };
    Flags flags = {0};
    const GOptionEntry entries[] = {
        TEXT_FLAG("scope", &flags.scope, "What it may do (default: read)", "read|write|admin"),
        TEXT_FLAG("expires", &flags.expires, "When it ends (default: never)", "DAYS|DATE"),
        TEXT_FLAG("projects", &flags.projects, "Cover these projects, or '*' for all; only then may it be admin",
                  "A,B"),
        SWITCH_FLAG("server-wide", &flags.server_wide, "Tokens for several projects, and people's own"),
        SWITCH_FLAG("json", &flags.json, "Print JSON"),
        {0},
    };
    return actions_main(actions, entries, &flags, options, argv, error);
}

const Command command_token = {
    .name = "token",
    .arguments = "ACTION [ARGUMENT]",
    .summary = "Make, list and revoke tokens",
    .details = "Each action needs an admin's token. Making a token creates the project if it is new.\n\n"
               "Example:\n  tailmark token create ci --project demo --scope write --expires 365\n",
    .main = token_main,
};
