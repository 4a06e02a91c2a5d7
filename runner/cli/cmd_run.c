/* tailmark run: times one command. */
#include "cli/measured.h"

static Status run_main(GOptionContext *options, GStrv *argv, GError **error)
{
    g_auto(Measured) measured = {0};
    measured_add_options(&measured, options, WORKLOAD_COMMAND);
    g_option_context_set_strict_posix(options, TRUE); /* what follows the command's name is its own */
    return command_parse(options, argv, error) ? measured_carry_out(&measured, *argv, error) : STATUS_ERROR;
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
    .main = run_main,
};
