/* tailmark post: converts result files and posts them. */
#include "ci/publish.h"
#include "cli/options/options.h"
#include "import/profiles.h"

static void add_profile_options(ProfileFiles *profiles, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        RAW_LIST_FLAG(profile_flag_names[CALLS_TYPICAL], &profiles->files[CALLS_TYPICAL],
                      "Folded stacks to store with a result (repeatable)", "[BENCHMARK=]FILE"),
        RAW_LIST_FLAG(profile_flag_names[CALLS_TAIL], &profiles->files[CALLS_TAIL], "The same for its slow calls",
                      "[BENCHMARK=]FILE"),
        TEXT_FLAG("profile-unit", &profiles->unit,
                  "Their weights: samples (the default), or a call's ns or instructions", "UNIT"),
        {0},
    };
    command_add_flags(options, entries);
}

static bool add_profiles(const ProfileFiles *profiles, GPtrArray *runs, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    bool ok = import_profiles(profiles, runs, notes, error);
    for (guint i = 0; i < notes->len; i++)
        note("%s", (const char *)notes->pdata[i]);
    return ok;
}

static Status post_main(GOptionContext *options, GStrv *argv, GError **error)
{
    ImportOptions inputs = {0};
    ProfileFiles profiles = {0};
    g_auto(Origin) origin = {0};
    g_auto(Destination) destination = {.links_to_stdout = true};
    inputs_add_options(&inputs, options);
    add_profile_options(&profiles, options);
    origin_add_options(&origin, options);
    destination_add_options(&destination, options);
    if (!command_parse(options, argv, error) || !origin_prepare(&origin, error))
        return STATUS_ERROR;

    /* What came through a pipe is saved even when the settings are wrong; a file is still there. */
    bool piped = g_strv_contains((const char *const *)*argv, "-");
    if (!piped && !destination_client(&destination, error))
        return STATUS_ERROR;
    g_autoptr(GPtrArray) runs = inputs_read(&inputs, *argv, error);
    if (runs && !add_profiles(&profiles, runs, error)) {
        if (piped && origin_apply_all(&origin, runs, NULL))
            publish_later(&destination, runs, error);
        return STATUS_ERROR;
    }
    return runs && origin_apply_all(&origin, runs, error) && publish_runs(&destination, runs, error) ? STATUS_OK
                                                                                                     : STATUS_ERROR;
}

const Command command_post = {
    .name = "post",
    .arguments = "PATH...",
    .summary = "Post result files to a server",
    .details = "Each PATH is a file or folder in any format that 'tailmark convert' reads; - is standard input.\n"
               "Posting an unchanged file again adds nothing; piped or rewritten results are a new run.\n\n"
               "Examples:\n  tailmark post results.json\n  ./bench | tailmark post --meta compiler=gcc-12 -\n"
               "  tailmark post --profile decode=decode.folded results.json\n",
    .main = post_main,
};
