/* nanobench's JSON and CSV templates, in seconds for an iteration. As in its table, a figure is divided by the batch.
 */
#include "import/formats/readers.h"
#include "import/reader/sheet.h"

#define MEDIAN "median(elapsed)"

static Entry *add_benchmark(Import *import, const char *title, const char *name)
{
    Entry *entry = entry_new(import, name);
    if (title && *title && !g_str_equal(title, "benchmark")) { /* which is the default */
        entry->group = g_strdup(title);
        json_set_string(&entry->params, "title", title);
    }
    return entry;
}

static const cJSON *results_of(const cJSON *root)
{
    return cJSON_IsArray(root) ? root : json_get(root, "results");
}

bool nanobench_is_json(const cJSON *root)
{
    return json_get(json_first(results_of(root)), MEDIAN) != NULL;
}

static void read_result(Import *import, const cJSON *result)
{
    Entry *entry = add_benchmark(import, json_get_string(result, "title"), json_get_string(result, "name"));
    double batch = json_get(result, "batch") ? json_get_number(result, "batch") : 1;
    if (json_get_number(result, "complexityN") > 0)
        json_set_number(&entry->params, "n", json_get_number(result, "complexityN"));
    facts_copy(&entry->metadata, result, "unit", "batch", NULL);
    const cJSON *epoch;
    cJSON_ArrayForEach (epoch, json_get(result, "measurements"))
        entry_add(entry, MAIN_METRIC, "s", json_get_number(epoch, "elapsed") / batch,
                  batch == 1 ? kind_of_batch(json_get_number(epoch, "iterations")) : SAMPLE_BATCH_MEAN);
    entry_add(entry, MAIN_METRIC, "s", json_get_number(result, MEDIAN) / batch, SAMPLE_SUMMARY);
    /* 0 where the kernel gives no counters. */
    if (json_get_number(result, "median(instructions)") > 0)
        entry_add(entry, "instructions", "count", json_get_number(result, "median(instructions)") / batch,
                  SAMPLE_SUMMARY);
}

void nanobench_read_json(Import *import, cJSON *root)
{
    const cJSON *result;
    cJSON_ArrayForEach (result, results_of(root))
        read_result(import, result);
}

static const char *const titles[] = {"elapsed", "name", "batch", "error %", NULL};

bool nanobench_is_text(const char *text, const ImportOptions *options)
{
    return sheet_has_titles(text, titles);
}

static void read_row(Import *import, const Sheet *sheet, char *const *cells, void *unused)
{
    double elapsed, batch = sheet_count(import, sheet, cells[sheet_column(sheet->header, "batch")]);
    if (sheet_number(import, sheet, cells[sheet->value_column], &elapsed))
        entry_add(add_benchmark(import, sheet_cell(cells, sheet_column(sheet->header, "title")),
                                cells[sheet_column(sheet->header, "name")]),
                  MAIN_METRIC, "s", elapsed / batch, SAMPLE_SUMMARY);
}

void nanobench_read_text(Import *import, const char *text)
{
    g_autoptr(Sheet) sheet = sheet_open_titled(text, titles);
    sheet_read(import, sheet, read_row, NULL);
}
