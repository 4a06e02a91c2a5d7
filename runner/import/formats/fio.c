/* fio's JSON, with percentiles or (json+) a histogram for each job and direction, and its logs of latency. Times are in
 * nanoseconds since fio 3. */
#include "import/formats/readers.h"
#include "import/reader/sheet.h"

#define VERSION_KEY "\"fio version\""

static const char *const directions[] = {"read", "write", "trim", "sync", "mixed"};

bool fio_is_json(const cJSON *root)
{
    return json_get(root, "fio version") != NULL;
}

/* fio keeps 64 bins for each doubling from 128 up, and names each by its middle. */
static void add_bin(Entry *entry, const char *unit, double middle, double count)
{
    double width = middle >= 128 ? ldexp(1, ilogb(middle) - 6) : 0;
    entry_add_bucket(entry, unit, middle - width / 2, width ? middle + width / 2 - 1 : middle, count);
}

static void read_latencies(Entry *entry, const cJSON *times, double count)
{
    const char *unit = g_str_has_suffix(times->string, "_ns") ? "ns" : "us";
    count = json_get(times, "N") ? json_get_number(times, "N") : count;
    json_set_string(&entry->metadata, "latency", *times->string == 'c' ? "completion" : "total");
    double number;
    for (const cJSON *bin = json_first_member(times, "bins"); bin; bin = bin->next)
        if (g_str_equal(unit, "ns") && parse_number(bin->string, &number))
            add_bin(entry, unit, number, cJSON_GetNumberValue(bin));
    if (!json_first_member(times, "percentile")) {
        entry_add(entry, MAIN_METRIC, unit, json_get_number(times, "mean"), SAMPLE_SUMMARY);
        return;
    }
    /* Old versions pad the list with "0.00". */
    for (const cJSON *given = json_first_member(times, "percentile"); given; given = given->next)
        if (parse_number(given->string, &number) && number > 0 && number < 100)
            entry_add_percentile(entry, MAIN_METRIC, unit, (GivenPercentile){number, cJSON_GetNumberValue(given)},
                                 count);
    entry_add_percentile(entry, MAIN_METRIC, unit, (GivenPercentile){0, json_get_number(times, "min")}, count);
    entry_add_percentile(entry, MAIN_METRIC, unit, (GivenPercentile){100, json_get_number(times, "max")}, count);
}

/* The total latency if fio was asked for its percentiles, and else that from submission to completion. */
static const cJSON *times_of(const cJSON *figures)
{
    static const char *const names[] = {"lat_ns", "clat_ns", "lat", "clat"};
    const cJSON *any = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const cJSON *times = json_get(figures, names[i]);
        if (json_get(times, "percentile"))
            return times;
        any = any ? any : times;
    }
    return any;
}

static void read_job(Import *import, const cJSON *job)
{
    double error = json_get_number(job, "error");
    if (error > 0 && !(json_get_number(job, "total_err") > 0)) {
        entry_report(entry_new(import, json_get_string(job, "jobname")), true, "failed with error %.0f", error);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++) {
        const cJSON *figures = json_get(job, directions[i]), *times = times_of(figures);
        double count = json_get_number(figures, "total_ios");
        if (!times || !(count > 0) || json_get_number(times, "N") == 0)
            continue;
        Entry *entry = entry_new(import, json_get_string(job, "jobname"));
        entry->under_load = true;
        json_set_string(&entry->params, "direction", directions[i]);
        read_latencies(entry, times, count);
        if (json_get(figures, "iops"))
            entry_add(entry, "iops", "ops/s", json_get_number(figures, "iops"), SAMPLE_SUMMARY);
    }
}

void fio_read_json(Import *import, cJSON *root)
{
    import->run->time = facts_time(json_get(root, "timestamp_ms"));
    facts_copy(&import->run->environment, root, "fio version", NULL);
    const cJSON *job;
    cJSON_ArrayForEach (job, json_get(root, json_get(root, "jobs") ? "jobs" : "client_stats"))
        read_job(import, job);
}

/* fio puts its notes, and any other format that it was asked for, around the JSON. */
bool fio_is_text(const char *text, const ImportOptions *options)
{
    return strstr(text, VERSION_KEY) != NULL;
}

void fio_read_text(Import *import, const char *text)
{
    const char *start = memrchr(text, '{', strstr(text, VERSION_KEY) - text);
    size_t offset = start ? start - text : 0;
    g_autoptr(cJSON) root = import_parse_json(import, text, strlen(text), &offset);
    if (root)
        fio_read_json(import, root);
}

bool fio_log_is_text(const char *text, const ImportOptions *options)
{
    return g_ascii_isdigit(*text) && text_opens_like(text, "\\d+, \\d+, [012], \\d+[,\r\n]");
}

enum { MOMENT, VALUE, DIRECTION, BLOCK_SIZE };

/* A row with no block size is the mean of a stretch of time (log_avg_msec). */
static void read_row(Import *import, const Sheet *sheet, char *const *cells, void *data)
{
    Entry **entries = data;
    double time, direction;
    if (!sheet_number(import, sheet, cells[VALUE], &time) || !sheet_number(import, sheet, cells[DIRECTION], &direction))
        return;
    size_t index = (size_t)fmin(direction, 3);
    if (!entries[index]) {
        g_autofree char *name = import_default_name(import);
        entries[index] = entry_new(import, name);
        entries[index]->under_load = true;
        json_set_string(&entries[index]->params, "direction", directions[index]);
    }
    if (g_str_equal(cells[BLOCK_SIZE], "0"))
        entry_add(entries[index], MAIN_METRIC, "ns", time, SAMPLE_BATCH_MEAN);
    else
        entry_add_call(entries[index], MAIN_METRIC, "ns", time, false);
}

void fio_log_read_text(Import *import, const char *text)
{
    g_autofree char *file =
        g_path_get_basename(import->options->named_after ? import->options->named_after : import->path);
    if (!import->options->format && !g_regex_match_simple("_[cs]?lat\\.", file, G_REGEX_RAW, 0)) {
        import_note(import,
                    "fio's logs of latency, bandwidth and IOPS look alike; if this is of latency, give --format fio");
        return;
    }
    g_autoptr(Sheet) sheet = sheet_open_headless(text, (const char *[]){"time", "value", NULL}, BLOCK_SIZE + 1, VALUE);
    sheet_read(import, sheet, read_row, (Entry *[4]){0});
}
