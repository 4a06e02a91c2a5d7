/* tailmark post: converts result files and posts them. */
#include "ci/publish.h"
#include "cli/options/options.h"

static Status post_main(GOptionContext *options, GStrv *argv, GError **error)
{
    ImportOptions inputs = {0};
    g_auto(Origin) origin = {0};
    g_auto(Destination) destination = {.links_to_stdout = true};
    inputs_add_options(&inputs, options);
    origin_add_options(&origin, options);
    destination_add_options(&destination, options);
    if (!command_parse(options, argv, error) || !origin_prepare(&origin, error))
        return STATUS_ERROR;

    /* What came through a pipe is saved even when the settings are wrong; a file is still there. */
    bool piped = g_strv_contains((const char *const *)*argv, "-");
    if (!piped && !destination_client(&destination, error))
        return STATUS_ERROR;
    g_autoptr(GPtrArray) runs = inputs_read(&inputs, *argv, error);
    return runs && origin_apply_all(&origin, runs, error) && publish_runs(&destination, runs, error) ? STATUS_OK
                                                                                                     : STATUS_ERROR;
}

const Command command_post = {
    .name = "post",
    .arguments = "PATH...",
    .summary = "Post result files to a server",
    .details = "Each PATH is a file or folder in any format that 'tailmark convert' reads; - is standard input.\n"
               "Posting an unchanged file again adds nothing; piped or rewritten results are a new run.\n\n"
               "Examples:\n  tailmark post results.json\n  ./bench | tailmark post --meta compiler=gcc-12 -\n",
    .main = post_main,
};
