/* Keeps a command's flags: parses them, fills them from tailmark.ini, and lists them for --help. */
#include "cli/flags.h"
#include "measure/config.h"
#include <stdio.h>

#define HELP_ASKED (g_quark_from_static_string("help"))

typedef struct {
    GOptionEntry entry;
    const char *group; /* NULL for the command's own */
    bool is_given;     /* on the command line */
    bool is_filled;    /* from tailmark.ini */
    bool is_hidden;
} Flag;

static GArray *flags;
static GPtrArray *texts, *lists; /* their values */

static Flag *flag_at(guint index)
{
    return &g_array_index(flags, Flag, index);
}

static Flag *flag_named(const char *name)
{
    for (guint i = 0; i < flags->len; i++)
        if (g_str_equal(flag_at(i)->entry.long_name, name))
            return flag_at(i);
    return NULL;
}

static bool is_list(const Flag *flag)
{
    return flag->entry.arg == G_OPTION_ARG_STRING_ARRAY || flag->entry.arg == G_OPTION_ARG_FILENAME_ARRAY;
}

static gboolean ask_for_help(const char *name, const char *value, void *data, GError **error)
{
    g_set_error_literal(error, HELP_ASKED, 0, name);
    return false;
}

void flags_begin(GOptionContext *options)
{
    static const GOptionEntry help[] = {
        {"help", 'h', G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, ask_for_help},
        {"help-all", '?', G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, ask_for_help},
        {0},
    };
    g_option_context_set_help_enabled(options, false);
    g_option_context_add_main_entries(options, help, NULL);
    flags = g_array_new(false, false, sizeof(Flag));
    texts = g_ptr_array_new_with_free_func(g_free);
    lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}

void flags_end(void)
{
    g_clear_pointer(&flags, g_array_unref);
    g_clear_pointer(&texts, g_ptr_array_unref);
    g_clear_pointer(&lists, g_ptr_array_unref);
}

void command_add_group(GOptionContext *options, const char *group, const GOptionEntry *entries)
{
    g_option_context_add_main_entries(options, entries, NULL);
    for (; entries->long_name; entries++)
        g_array_append_vals(flags, &(Flag){*entries, group}, 1);
}

void command_add_flags(GOptionContext *options, const GOptionEntry *entries)
{
    command_add_group(options, NULL, entries);
}

void command_hide_flags(const char *const *names)
{
    for (; *names; names++)
        flag_named(*names)->is_hidden = true;
}

/* Takes over the flag's value, and tells whether it has one. That cannot be told of a number. */
static bool own_value(const Flag *flag)
{
    if (flag->entry.arg == G_OPTION_ARG_NONE)
        return *(gboolean *)flag->entry.arg_data;
    if (!is_list(flag) && flag->entry.arg != G_OPTION_ARG_STRING && flag->entry.arg != G_OPTION_ARG_FILENAME)
        return false;
    void *value = *(void **)flag->entry.arg_data;
    g_ptr_array_add(is_list(flag) ? lists : texts, value);
    return value != NULL;
}

static void remove_argument(GStrv argv, guint index)
{
    g_free(argv[index]);
    memmove(&argv[index], &argv[index + 1], (g_strv_length(&argv[index + 1]) + 1) * sizeof *argv);
}

bool command_parse(GOptionContext *options, GStrv *argv, GError **error)
{
    /* GLib keeps or drops "--" depending on what follows it, so it never sees that part. */
    guint split = 0;
    while ((*argv)[split] && !g_str_equal((*argv)[split], "--"))
        split++;
    g_auto(GStrv) rest = g_strdupv(*argv + split + ((*argv)[split] != NULL));
    while ((*argv)[split])
        remove_argument(*argv, g_strv_length(*argv) - 1);
    if (!g_option_context_parse_strv(options, argv, error))
        return false;
    for (guint i = 0; i < flags->len; i++)
        flag_at(i)->is_given = own_value(flag_at(i));

    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_addv(arguments, (const char **)*argv + 1);
    g_strv_builder_addv(arguments, (const char **)rest);
    g_strfreev(*argv);
    *argv = g_strv_builder_end(arguments);
    return true;
}

bool command_has_flag(const char *name)
{
    const Flag *flag = flag_named(name);
    return flag && flag->is_given;
}

const char *command_flag_in(const char *group, const char *const *exceptions)
{
    for (guint i = 0; i < flags->len; i++)
        if (flag_at(i)->is_given && g_strcmp0(flag_at(i)->group, group) == 0 &&
            !g_strv_contains(exceptions, flag_at(i)->entry.long_name))
            return flag_at(i)->entry.long_name;
    return NULL;
}

static bool read_switch(const char *name, const char *text, gboolean *on, GError **error)
{
    g_autofree char *word = g_ascii_strdown(text, -1);
    *on = g_strv_contains((const char *const[]){"true", "yes", "on", "1", NULL}, word);
    return *on || g_strv_contains((const char *const[]){"false", "no", "off", "0", NULL}, word) ||
           fail(error, ERROR_INVALID, "--%s: '%s' must be true or false", name, text);
}

bool command_fill_flag(const char *name, char *const *values, GError **error)
{
    Flag *flag = flag_named(name);
    if (!flag || flag->is_given)
        return true;
    flag->is_filled = true;
    if (flag->entry.arg == G_OPTION_ARG_NONE)
        return read_switch(name, *values, flag->entry.arg_data, error);
    *(void **)flag->entry.arg_data = is_list(flag) ? (void *)g_strdupv((char **)values) : g_strdup(*values);
    own_value(flag);
    return true;
}

void flags_name_source(GError **error)
{
    if (!*error || !g_str_has_prefix((*error)->message, "--"))
        return;
    g_autofree char *name = g_strndup((*error)->message + 2, strcspn((*error)->message + 2, " :,"));
    const Flag *flag = flag_named(name);
    if (flag && flag->is_filled) {
        g_autofree char *message = (*error)->message;
        (*error)->message = g_strconcat(CONFIG_FILE ": ", message + 2, NULL);
    }
}

bool flags_ask_for_help(const GError *error)
{
    return error && error->domain == HELP_ASKED;
}

/* "-o, --output=FILE". The caller frees it. */
static char *spelling(const Flag *flag)
{
    const GOptionEntry *entry = &flag->entry;
    char short_form[] = {'-', entry->short_name, ',', ' ', '\0'};
    return g_strconcat(entry->short_name ? short_form : "", "--", entry->long_name, entry->arg_description ? "=" : "",
                       entry->arg_description, NULL);
}

static void print_group(const char *group, int width)
{
    printf("%s%s:\n", group ? group : "Options", group ? " options" : "");
    for (guint i = 0; i < flags->len; i++) {
        g_autofree char *name = spelling(flag_at(i));
        if (g_strcmp0(flag_at(i)->group, group) == 0)
            printf("  %-*s  %s\n", width, name, flag_at(i)->entry.description);
    }
    if (!group)
        printf("  %-*s  %s\n", width, "-h, --help", "Show this text");
    putchar('\n');
}

void flags_print_help(const Command *command, GOptionContext *options)
{
    g_auto(GStrv) first = g_strsplit(command->first_flags ? command->first_flags : "", " ", -1);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    int width = (int)strlen("-h, --help");
    for (guint i = flags->len; i-- > 0;)
        if (flag_at(i)->is_hidden)
            g_array_remove_index(flags, i);
    for (guint i = 0; i < flags->len; i++) {
        Flag *flag = flag_at(i);
        g_autofree char *name = spelling(flag);
        width = MAX(width, (int)strlen(name));
        if (g_strv_contains((const char *const *)first, flag->entry.long_name))
            flag->group = NULL;
        if (flag->group && !g_ptr_array_find_with_equal_func(groups, flag->group, g_str_equal, NULL))
            g_ptr_array_add(groups, (char *)flag->group);
    }
    printf("Usage:\n  tailmark %s [OPTION...] %s\n\n%s\n\n", command->name,
           command->arguments ? command->arguments : "", g_option_context_get_summary(options));
    print_group(NULL, width);
    for (guint i = 0; i < groups->len; i++)
        print_group(groups->pdata[i], width);
    fputs(g_option_context_get_description(options), stdout);
}
