/* tailmark convert: prints any known format as run documents. */
#include "cli/command.h"
#include "cli/options/options.h"
#include "core/model/document.h"
#include "core/model/redact.h"
#include "import/formats.h"
#include <stdio.h>

static Status convert_main(GOptionContext *options, GStrv *argv, GError **error)
{
    ImportOptions inputs = {0};
    inputs_add_options(&inputs, options);
    g_autofree char *names = import_format_names();
    g_autofree char *details = g_strdup_printf("Formats: %s.\n\n%s", names, g_option_context_get_description(options));
    g_option_context_set_description(options, details);
    if (!command_parse(options, argv, error))
        return STATUS_ERROR;
    g_autoptr(GPtrArray) runs = inputs_read(&inputs, *argv, error);
    if (!runs)
        return STATUS_ERROR;
    for (guint i = 0; i < runs->len; i++) {
        g_auto(JsonWriter) out = {0};
        run_redact(runs->pdata[i]);
        run_encode(&out, NULL, runs->pdata[i]);
        json_append(&out, "\n", 1);
        if (out.failed) {
            g_set_error(error, TAILMARK_ERROR, ERROR_INTERNAL, "out of memory");
            return STATUS_ERROR;
        }
        fwrite(out.text, 1, out.length, stdout);
    }
    return STATUS_OK;
}

const Command command_convert = {
    .name = "convert",
    .arguments = "PATH...",
    .summary = "Print other tools' results as run documents, one a line",
    .details = "A PATH is a file, a .gz, a folder, or - for standard input. Times come out in ns.\n\n"
               "Examples:\n"
               "  tailmark convert hyperfine.json\n"
               "  go test -bench . -count 10 | tailmark convert -\n"
               "  tailmark convert --unit ms --name login timings.txt\n",
    .main = convert_main,
};
