/* Prints lists as tables, JSON or CSV. */
#include "cli/output/listing.h"
#include "core/model/run.h"
#include "core/report/csv_writer.h"
#include "core/report/render.h"
#include <stdio.h>

void listing_add_options(Listing *listing, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        TEXT_FLAG("format", &listing->name, "Print a table (default), json or csv", "FORMAT"),
        SWITCH_FLAG("json", &listing->json, "The same as --format json"),
        SWITCH_FLAG("csv", &listing->csv, "The same as --format csv"),
        {0},
    };
    command_add_flags(options, entries);
}

bool listing_format(const Listing *listing, ListingFormat *format, GError **error)
{
    static const char *const names[] = {[LISTING_TABLE] = "table", [LISTING_JSON] = "json", [LISTING_CSV] = "csv"};
    const char *name = listing->name ? listing->name : listing->json ? "json" : listing->csv ? "csv" : "table";
    for (*format = 0; *format < G_N_ELEMENTS(names); ++*format)
        if (g_ascii_strcasecmp(name, names[*format]) == 0)
            return true;
    return fail(error, ERROR_INVALID, "--format takes table, json or csv, not '%s'", name);
}

void listing_print_json(const cJSON *tree)
{
    g_autofree char *text = report_render(tree, REPORT_JSON, 0);
    fputs(text, stdout);
}

void listing_print_table(const TextTable *table)
{
    g_autofree char *text = text_table_render(table);
    fputs(text, stdout);
}

char *listing_words(const cJSON *list)
{
    GString *words = g_string_new(NULL);
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        g_autofree char *word = json_display(item);
        g_string_append_printf(words, "%s%s", words->len ? " " : "", word);
    }
    return g_string_free(words, false);
}

void listing_csv_cells(GString *out, const cJSON *object, const char *const *keys)
{
    for (; *keys; keys++) {
        const cJSON *value = json_get(object, *keys);
        if (!value || cJSON_IsNull(value) || cJSON_IsNumber(value)) {
            csv_number(out, json_get_number(object, *keys));
            continue;
        }
        g_autofree char *text = cJSON_IsArray(value) ? listing_words(value) : json_display(value);
        csv_text(out, text);
    }
}

void listing_csv_header(GString *out, const char *const *keys)
{
    for (; *keys; keys++)
        csv_text(out, *keys);
}

Quantity listing_cell(const cJSON *object, const char *key, int length)
{
    Quantity cell = {"-"};
    if (json_get(object, key) && !cJSON_IsNull(json_get(object, key))) {
        g_autofree char *text = json_display(json_get(object, key));
        g_utf8_strncpy(cell.text, text, MIN(length, (int)sizeof cell.text / 4 - 1));
    }
    return cell;
}

Quantity listing_time(const cJSON *object)
{
    Quantity cell = {"-"};
    const char *time = json_get_string(object, "time");
    if (time && strlen(time) >= strlen("2027-01-02T07:00"))
        g_snprintf(cell.text, sizeof cell.text, "%.10s %.5s", time, time + strlen("2027-01-02T"));
    return cell;
}
