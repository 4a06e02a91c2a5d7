/* PresentMon's CSV, versions 1 and 2: a frame a row, in milliseconds. Each swap chain is a benchmark, named after its
 * application. */
#include "import/formats/readers.h"
#include "import/reader/sheet.h"

static const char *const titles[] = {"processid", "application", "swapchainaddress", NULL};
static const char *const frame_titles[] = {"msbetweenpresents", "frametime", "cpuframetime", "msbetweenappstart", NULL};
static const char *const gpu_titles[] = {"msgpubusy", "gpubusy", "msgpuactive", NULL};

typedef struct {
    int application, process, swap_chain, gpu; /* columns */
    size_t left_out;
} Reading;

bool presentmon_is_text(const char *text, const ImportOptions *options)
{
    return sheet_has_titles(text, titles);
}

/* NULL for a swap chain past the limit. */
static Entry *entry_of_row(Import *import, const Reading *reading, char *const *cells)
{
    GString *key = g_string_assign(import->key, cells[reading->process]);
    g_string_append(g_string_append_c(key, ' '), cells[reading->swap_chain]);
    Entry *entry = g_hash_table_lookup(import->entries_by_key, key->str);
    if (entry || import->entries->len >= IMPORT_LIMIT_ENDPOINTS)
        return entry;
    entry = entry_new(import, cells[reading->application]);
    /* A frame's time is the gap between two, so a slow one holds up no queue. */
    entry->under_load = true;
    g_hash_table_insert(import->entries_by_key, entry->key = g_strdup(key->str), entry);
    return entry;
}

static void read_row(Import *import, const Sheet *sheet, char *const *cells, void *data)
{
    Reading *reading = data;
    double time = sheet_figure(import, sheet, cells[sheet->value_column]);
    double gpu = sheet_figure(import, sheet, sheet_cell(cells, reading->gpu));
    if (!(time > 0)) /* a chain's first frame follows no other */
        return;
    Entry *entry = entry_of_row(import, reading, cells);
    reading->left_out += !entry;
    if (entry)
        entry_add_call(entry, MAIN_METRIC, "ms", time, false);
    if (entry && gpu > 0)
        entry_add_call(entry, "gpu_busy", "ms", gpu, false);
}

void presentmon_read_text(Import *import, const char *text)
{
    g_autoptr(Sheet) sheet = sheet_open_titled(text, titles);
    Reading reading = {sheet_column(sheet->header, "application"), sheet_column(sheet->header, "processid"),
                       sheet_column(sheet->header, "swapchainaddress"), sheet_first_column(sheet->header, gpu_titles)};
    sheet->value_column = sheet_first_column(sheet->header, frame_titles);
    if (sheet->value_column < 0) {
        import_fail(import, "there is no column MsBetweenPresents or FrameTime");
        return;
    }
    sheet_read(import, sheet, read_row, &reading);
    if (reading.left_out)
        import_note(import, "left out %zu frames of swap chains past the limit of %d", reading.left_out,
                    IMPORT_LIMIT_ENDPOINTS);
}
