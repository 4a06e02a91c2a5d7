/* Repeats suspect benchmarks through another harness. */
#include "cli/commands/check_rerun.h"
#include "cli/command.h"
#include "core/base/text.h"
#include "process/script.h"
#include <sys/stat.h>

/* A command that does not say where the names go gets them at its end. */
static char *script_text(const char *command)
{
    bool placed = g_regex_match_simple("\\$\\{?([@*1]|TAILMARK_SUSPECTS)", command, 0, 0);
    g_autofree char *trimmed = g_strchomp(g_strdup(command));
    return g_strconcat(trimmed, placed ? "" : " \"$@\"", NULL);
}

static GStrv suspects_as_arguments(char *const *suspects)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    for (; *suspects; suspects++)
        if (**suspects == '-')
            note("a suspect's name starts with a dash, so it is passed only in TAILMARK_SUSPECTS");
        else
            g_strv_builder_add(argv, *suspects);
    return g_strv_builder_end(argv);
}

static GStrv suspects_as_variables(char *const *suspects)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (char *const *name = suspects; *name; name++) {
        g_autofree char *escaped = g_regex_escape_string(*name, -1);
        g_string_append_printf(pattern, "%s%s", pattern->len ? "|" : "", escaped);
    }
    g_autofree char *lines = g_strjoinv("\n", (char **)suspects);
    GStrv environment = g_environ_setenv(NULL, "TAILMARK_SUSPECTS", lines, true);
    return g_environ_setenv(environment, "TAILMARK_SUSPECTS_REGEX", pattern->str, true);
}

/* With no `output`, what it prints goes to standard error, since standard output belongs to the report. */
static bool run_command(const Rerun *rerun, char *const *suspects, GString *output, GError **error)
{
    g_autofree char *text = script_text(rerun->command);
    g_auto(GStrv) arguments = suspects_as_arguments(suspects);
    g_auto(GStrv) variables = suspects_as_variables(suspects);
    Script script = {.text = text,
                     .arguments = arguments,
                     .variables = variables,
                     .output = output,
                     .timeout = rerun->timeout > 0 ? rerun->timeout : SCRIPT_DEFAULT_TIMEOUT_NS,
                     .show_output = true};
    return script_run(&script, error);
}

static bool is_unchanged_file(const char *path, const struct stat *before)
{
    struct stat now;
    return stat(path, &now) == 0 && S_ISREG(now.st_mode) && now.st_ino == before->st_ino &&
           now.st_size == before->st_size && memcmp(&now.st_ctim, &before->st_ctim, sizeof now.st_ctim) == 0;
}

/* The suspects as their own tool picks them, each once. */
static GStrv selectors_of(char *const *names, GHashTable *selectors)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *names; names++) {
        char *selector = g_hash_table_lookup(selectors, *names);
        if (g_hash_table_add(listed, selector ? selector : *names))
            g_strv_builder_add(list, selector ? selector : *names);
    }
    return g_strv_builder_end(list);
}

bool rerun_suspects(const Rerun *rerun, char *const *names, const ImportOptions *inputs, const char *like,
                    GPtrArray *runs, GError **error)
{
    g_auto(GStrv) suspects = selectors_of(names, inputs->selectors);
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    if (!rerun->output) {
        g_autoptr(GString) printed = g_string_new(NULL);
        if (!run_command(rerun, suspects, printed, error))
            return false;
        if (is_blank(printed->str))
            return fail(error, ERROR_INVALID,
                        "it printed no results; if it writes a file, name that with --rerun-output");
        ImportOptions alike = *inputs;
        alike.named_after = like;
        return import_bytes("what it printed", printed->str, printed->len, &alike, runs, left_out, error);
    }
    struct stat before = {0};
    stat(rerun->output, &before);
    ImportOptions newer = import_only_newer(rerun->output, inputs);
    if (!run_command(rerun, suspects, NULL, error))
        return false;
    /* The first measurement, read again, would confirm itself. */
    if (is_unchanged_file(rerun->output, &before))
        return fail(error, ERROR_INVALID, "it did not write %s anew", rerun->output);
    return import_path(rerun->output, &newer, runs, left_out, error);
}
