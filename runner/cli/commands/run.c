/* tailmark run: times one command. */
#include "cli/measured.h"

/* The number of arguments from the first "--" on. */
static guint count_from_separator(char **argv)
{
    while (*argv && !g_str_equal(*argv, "--"))
        argv++;
    return g_strv_length(argv);
}

/* Whatever follows the command's name is its own, even a "--", which command_parse drops. */
static bool parse(GOptionContext *options, GStrv *argv, GError **error)
{
    guint tail = count_from_separator(*argv);
    g_option_context_set_strict_posix(options, TRUE);
    if (!command_parse(options, argv, error))
        return false;
    guint count = g_strv_length(*argv);
    if (tail > 0 && count >= tail) {
        *argv = g_renew(char *, *argv, count + 2);
        char **place = *argv + count + 1 - tail;
        memmove(place + 1, place, tail * sizeof *place);
        *place = g_strdup("--");
    }
    return true;
}

static Status run_main(GOptionContext *options, GStrv *argv, GError **error)
{
    g_auto(Measured) measured = {0};
    measured_add_options(&measured, options, WORKLOAD_COMMAND);
    return parse(options, argv, error) ? measured_carry_out(&measured, *argv, error) : STATUS_ERROR;
}

const Command command_run = {
    .name = "run",
    .arguments = "-- CMD [ARG...]",
    .summary = "Time a command, or measure its memory",
    .details = "No shell reads the command. The run is posted when --server or TAILMARK_SERVER is set.\n\n"
               "Examples:\n"
               "  tailmark run --name gzip -- gzip -kf data.bin\n"
               "  tailmark run --frames 15 --fps 30 -- ./decode clip.bin\n"
               "  tailmark run --memory --output run.json -- sort words.txt\n",
    .first_flags = "name repeats budget fps instructions profile",
    .main = run_main,
};
