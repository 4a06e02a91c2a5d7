/* Commands whose first argument is an action on a server. */
#include "cli/actions.h"
#include "cli/options/options.h"
#include "core/base/limits.h"
#include "core/model/redact.h"
#include "core/report/render_text.h"

#define usage_error(error, ...) (g_set_error((error), G_OPTION_ERROR, G_OPTION_ERROR_FAILED, __VA_ARGS__), false)

static void list_in_help(const Action *actions, GOptionContext *options)
{
    g_autoptr(GString) text = g_string_new(g_option_context_get_summary(options));
    g_string_append(text, "\n\nActions:");
    for (const Action *action = actions; action->name; action++) {
        g_autofree char *usage = g_strconcat(action->name, " ", action->arguments, NULL);
        g_string_append_printf(text, "\n  %-22s%s", usage, action->summary);
    }
    g_option_context_set_summary(options, text->str);
}

static bool is_given(const GOptionEntry *entry)
{
    return entry->arg == G_OPTION_ARG_NONE ? *(gboolean *)entry->arg_data : *(void **)entry->arg_data != NULL;
}

static bool check_usage(const Action *action, const GOptionEntry *entries, char **arguments, GError **error)
{
    g_auto(GStrv) expected = g_strsplit(action->arguments, " ", -1);
    if (g_strv_length(arguments) != g_strv_length(expected))
        return usage_error(error, "%s takes %s", action->name, *expected ? action->arguments : "no arguments");
    g_auto(GStrv) taken = g_strsplit(action->flags, " ", -1);
    for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
        g_autofree char *flag = g_strconcat("--", entry->long_name, NULL);
        if (is_given(entry) && !g_strv_contains((const char *const *)taken, flag))
            return usage_error(error, "%s does not take %s", action->name, flag);
    }
    for (char **argument = arguments; *argument; argument++)
        if (!g_utf8_validate(*argument, -1, NULL) && !g_str_equal(action->arguments, "FILE"))
            return usage_error(error, "an argument is not UTF-8");
    return true;
}

static bool choose(const Action **action, const char *name, GError **error)
{
    if (!name)
        return usage_error(error, "name an action");
    while ((*action)->name && !g_str_equal((*action)->name, name))
        ++*action;
    g_autofree char *shown = terminal_text(name);
    return (*action)->name || usage_error(error, "'%s' is not an action", shown);
}

Status actions_main(const Action *actions, const GOptionEntry *entries, void *flags, GOptionContext *options,
                    GStrv *argv, GError **error)
{
    g_auto(Destination) destination = {0};
    list_in_help(actions, options);
    command_add_flags(options, entries);
    destination_add_options(&destination, options);
    const Action *action = actions;
    bool ok = command_parse(options, argv, error) && choose(&action, **argv, error) &&
              check_usage(action, entries, *argv + 1, error) && destination_client(&destination, error) &&
              action->run(&(Invocation){destination.client, destination.project, *argv + 1, flags}, error);
    return ok ? STATUS_OK : STATUS_ERROR;
}

cJSON *action_call(const Invocation *invocation, const char *method, const char *path, const cJSON *body,
                   GError **error)
{
    g_autoptr(cJSON) sent = json_copy(body);
    if (g_str_equal(method, "PATCH")) /* it stores the user's words, such as why a run is excluded */
        redact_values(sent);
    g_autofree char *text = sent ? json_print(sent) : NULL;
    return client_call(invocation->client, method, path, text, error);
}

char *action_id_path(const char *kind, const char *id, GError **error)
{
    if (g_ascii_string_to_unsigned(id, 10, 1, INT64_MAX, NULL, NULL))
        return g_strconcat(kind, "/", id, NULL);
    g_autofree char *noun = g_path_get_basename(kind);
    g_set_error(error, TAILMARK_ERROR, ERROR_INVALID, "expected the id of one of the %s, which is a number", noun);
    return NULL;
}

bool action_days(const char *flag, const char *text, int64_t *days, GError **error)
{
    g_autofree char *number = g_strndup(text, strlen(text) - g_str_has_suffix(text, "d"));
    return g_ascii_string_to_signed(number, 10, 1, LIMIT_DAYS, days, NULL) ||
           fail(error, ERROR_INVALID, "%s takes a whole number of days from 1 to %d", flag, LIMIT_DAYS);
}
