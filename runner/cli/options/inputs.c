/* The PATH... arguments of the commands that read result files, and the options that go with them. */
#include "cli/command.h"
#include "cli/options/options.h"

#define MOST_NOTES_SHOWN 200

void inputs_add_options(ImportOptions *inputs, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        TEXT_FLAG("format", &inputs->format, "The files' format, when their content leaves a doubt", "FORMAT"),
        TEXT_FLAG("unit", &inputs->unit, "The unit of numbers that state none: ns, us, ms, s, bytes", "UNIT"),
        TEXT_FLAG("name", &inputs->name, "The benchmark of numbers that name none (the file's name)", "NAME"),
        TEXT_FLAG("better", &inputs->better, "Which way is good for figures that are not times", "lower|higher"),
        {0},
    };
    command_add_flags(options, entries);
}

static void print_notes(const GPtrArray *notes)
{
    for (guint i = 0; i < MIN(notes->len, MOST_NOTES_SHOWN); i++)
        note("%s", (const char *)notes->pdata[i]);
    if (notes->len > MOST_NOTES_SHOWN)
        note("and %u more notes like these", notes->len - MOST_NOTES_SHOWN);
}

GPtrArray *inputs_read(const ImportOptions *inputs, char *const *paths, GError **error)
{
    if (!paths || !paths[0]) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "name a file, a folder, or - for standard input");
        return NULL;
    }
    g_autoptr(GPtrArray) runs = run_list_new();
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    bool ok = true;
    for (; ok && *paths; paths++)
        ok = import_path(*paths, inputs, runs, notes, error);
    print_notes(notes);
    return ok ? g_steal_pointer(&runs) : NULL;
}
