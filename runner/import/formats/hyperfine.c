/* hyperfine's JSON, with every run's time, and its CSV, with one summary a command. */
#include "import/formats/readers.h"
#include "import/reader/sheet.h"

#define PARAMETER_PREFIX "parameter" /* then "_" and its name */

bool hyperfine_is_json(const cJSON *root)
{
    const cJSON *first = json_first(json_get(root, "results"));
    return !json_get(first, "benchmark") &&
           (json_get(first, "times") || (json_get(first, "command") && json_get(first, "mean")));
}

static void read_command(Import *import, cJSON *command)
{
    Entry *entry = entry_new(import, json_get_string(command, "command"));
    entry->params = facts_take_object(command, "parameters");
    /* memory_usage_byte is not kept: it is the most that any command so far has used. */
    json_set_number(&entry->metadata, "mean_user_seconds", json_get_number(command, "user"));
    json_set_number(&entry->metadata, "mean_system_seconds", json_get_number(command, "system"));

    size_t runs, codes, failed = 0;
    g_autofree double *times = json_take_numbers(json_get(command, "times"), &runs);
    g_autofree double *exit_codes = json_take_numbers(json_get(command, "exit_codes"), &codes);
    for (size_t i = 0; i < runs; i++) {
        if (i < codes && exit_codes[i] != 0) /* null, for a signal, is NAN */
            failed++;
        else
            entry_add(entry, MAIN_METRIC, "s", times[i], SAMPLE_CALL);
    }
    if (failed) {
        entry_report(entry, true, "%zu of %zu runs failed", failed, runs);
        entry_count_calls(entry, (double)failed, (double)runs);
    }
    if (!runs)
        entry_add(entry, MAIN_METRIC, "s", json_get_number(command, json_get(command, "median") ? "median" : "mean"),
                  SAMPLE_SUMMARY);
}

void hyperfine_read_json(Import *import, cJSON *root)
{
    cJSON *command;
    cJSON_ArrayForEach (command, json_get(root, "results"))
        read_command(import, command);
}

static int find_median(char *const *header, const ImportOptions *options)
{
    bool is_hyperfine = sheet_column(header, "command") >= 0 && sheet_column(header, "stddev") >= 0;
    int median = sheet_column(header, "median");
    return !is_hyperfine ? -1 : median >= 0 ? median : sheet_column(header, "mean");
}

bool hyperfine_is_text(const char *text, const ImportOptions *options)
{
    g_autoptr(Sheet) sheet = sheet_open(text, find_median, options);
    return sheet != NULL;
}

static void read_row(Import *import, const Sheet *sheet, char *const *cells, void *unused)
{
    double median;
    if (!sheet_number(import, sheet, cells[sheet->value_column], &median))
        return;
    Entry *entry = entry_new(import, cells[sheet_column(sheet->header, "command")]);
    for (int i = 0; sheet->header[i]; i++)
        if (g_str_has_prefix(sheet->header[i], PARAMETER_PREFIX) && sheet->header[i][strlen(PARAMETER_PREFIX)] &&
            *cells[i])
            json_set_string(&entry->params, sheet->titles[i] + strlen(PARAMETER_PREFIX "_"), cells[i]);
    entry_add(entry, MAIN_METRIC, "s", median, SAMPLE_SUMMARY);
}

void hyperfine_read_text(Import *import, const char *text)
{
    g_autoptr(Sheet) sheet = sheet_open(text, find_median, import->options);
    sheet_read(import, sheet, read_row, NULL);
}
