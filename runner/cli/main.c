/* The tailmark command: the table of commands, and dispatch. */
#include "ci/token.h"
#include "ci/variables.h"
#include "cli/flags.h"
#include "git/command.h"
#include <errno.h>
#include <locale.h>
#include <stdio.h>

extern const Command command_init, command_run, command_suite, command_ab, command_profile, command_post,
    command_convert, command_import, command_history, command_stacks, command_check, command_compare, command_changes,
    command_backfill, command_bisect, command_token, command_login, command_admin;

static const Command *const commands[] = {
    &command_init,    &command_run,      &command_suite,   &command_ab,     &command_profile, &command_post,
    &command_convert, &command_import,   &command_history, &command_stacks, &command_changes, &command_check,
    &command_compare, &command_backfill, &command_bisect,  &command_login,  &command_token,   &command_admin,
};

static void print_usage(FILE *to)
{
    fputs("Usage: tailmark COMMAND [OPTION...]\n\nTimes workloads, and keeps and judges their latency.\n\nCommands:\n",
          to);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(to, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExample:\n  tailmark run --name gzip -- gzip -kf data.bin\n\n"
          "'tailmark COMMAND --help' gives a command's options.\n"
          "Exit status: 0 fine, 1 a regression or a missed budget, 2 anything that went wrong.\n",
          to);
}

static Status run_command(const Command *command, char **arguments)
{
    g_autofree char *name = g_strconcat("tailmark ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) options = g_option_context_new(command->arguments);
    g_option_context_set_summary(options, command->summary);
    g_option_context_set_description(options, command->details);

    g_auto(GStrv) argv = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    git_trust_workspace(ci_workspace());
    redact_prepare();
    flags_begin(options);
    Status status = command->main(options, &argv, &error);
    if (flags_ask_for_help(error)) {
        flags_print_help(command, options);
        g_clear_error(&error);
        status = STATUS_OK;
    }
    flags_name_source(&error);
    flags_end();
    progress_clear();
    if (error && error->domain == G_OPTION_ERROR)
        note("%s (see '%s --help')", error->message, name);
    else if (error)
        note("%s", error->message);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        note("cannot write to standard output: %s", g_strerror(errno));
        return STATUS_ERROR;
    }
    return status;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* arguments are UTF-8, and numbers keep the C locale */
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_ERROR;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("tailmark " TAILMARK_VERSION);
        return STATUS_OK;
    }
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h") || g_str_equal(argv[1], "help")) {
        print_usage(stdout);
        return STATUS_OK;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(argv[1], commands[i]->name))
            return run_command(commands[i], argv + 1);
    note("'%s' is not a command (see 'tailmark --help')", argv[1]);
    return STATUS_ERROR;
}
