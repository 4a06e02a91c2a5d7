/* Repeats suspect benchmarks through another harness. */
#include "cli/rerun.h"
#include "cli/command.h"
#include "core/wire/text.h"
#include "measure/environment.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

void rerun_clear(Rerun *rerun)
{
    g_free(rerun->command);
    g_free(rerun->output);
    *rerun = (Rerun){0};
}

/* A command that does not say where the names go gets them at its end. */
static GStrv command_line(const char *command, char *const *suspects)
{
    bool placed = g_regex_match_simple("\\$\\{?([@*1]|TAILMARK_SUSPECTS)", command, 0, 0);
    g_autofree char *trimmed = g_strchomp(g_strdup(command));
    g_autofree char *script = g_strconcat(trimmed, placed ? "" : " \"$@\"", NULL);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "/bin/sh", "-c", script, "tailmark-rerun", NULL);
    for (; *suspects; suspects++)
        if (**suspects == '-')
            note("a suspect's name starts with a dash, so it is passed only in TAILMARK_SUSPECTS");
        else
            g_strv_builder_add(argv, *suspects);
    return g_strv_builder_end(argv);
}

static GStrv environment_with_suspects(char *const *suspects)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (char *const *name = suspects; *name; name++) {
        g_autofree char *escaped = g_regex_escape_string(*name, -1);
        g_string_append_printf(pattern, "%s%s", pattern->len ? "|" : "", escaped);
    }
    g_autofree char *lines = g_strjoinv("\n", (char **)suspects);
    GStrv environment = g_environ_setenv(environment_for_child(), "TAILMARK_SUSPECTS", lines, true);
    return g_environ_setenv(environment, "TAILMARK_SUSPECTS_REGEX", pattern->str, true);
}

/* Standard output belongs to the report. */
static void print_to_standard_error(void *unused)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static bool is_unchanged_file(const char *path, const struct stat *before)
{
    struct stat now;
    return stat(path, &now) == 0 && S_ISREG(now.st_mode) && now.st_ino == before->st_ino &&
           now.st_size == before->st_size && memcmp(&now.st_ctim, &before->st_ctim, sizeof now.st_ctim) == 0;
}

bool rerun_suspects(const Rerun *rerun, char *const *suspects, const ImportOptions *inputs, const char *like,
                    GPtrArray *runs, GError **error)
{
    struct stat before = {0};
    if (rerun->output)
        stat(rerun->output, &before);
    ImportOptions newer = rerun->output ? import_only_newer(rerun->output, inputs) : *inputs;
    g_auto(GStrv) argv = command_line(rerun->command, suspects);
    g_auto(GStrv) environment = environment_with_suspects(suspects);
    g_autofree char *printed = NULL;
    int status;
    if (!g_spawn_sync(NULL, argv, environment, G_SPAWN_DEFAULT, rerun->output ? print_to_standard_error : NULL, NULL,
                      rerun->output ? NULL : &printed, NULL, &status, error) ||
        !g_spawn_check_wait_status(status, error))
        return false;

    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    if (!rerun->output && is_blank(printed))
        return fail(error, ERROR_INVALID, "it printed no results; if it writes a file, name that with --rerun-output");
    if (!rerun->output)
        return import_bytes(like, printed, strlen(printed), inputs, runs, left_out, error);
    /* The first measurement, read again, would confirm itself. */
    if (is_unchanged_file(rerun->output, &before))
        return fail(error, ERROR_INVALID, "it did not write %s anew", rerun->output);
    return import_path(rerun->output, &newer, runs, left_out, error);
}
