/* Criterion.rs: cargo-criterion's JSON messages, the files under target/criterion, and its console text. */
#include "import/formats/readers.h"

#define MESSAGE_START "{\"reason\":"
#define BEGIN_MARK "Benchmarking "
#define WARMING_MARK ": Warming up for "
#define ESTIMATE_MARK "time:   ["

/* Criterion records each batch's total and its size. */
static void read_batches(Entry *entry, const char *unit, cJSON *totals_array, cJSON *sizes_array)
{
    size_t n, size_count;
    g_autofree double *totals = json_take_numbers(totals_array, &n);
    g_autofree double *sizes = json_take_numbers(sizes_array, &size_count);
    if (n != size_count)
        import_fail(entry->import, "%s: has %zu measurements but %zu iteration counts", entry->name, n, size_count);
    for (size_t i = 0; i < MIN(n, size_count); i++)
        entry_add(entry, MAIN_METRIC, unit, isfinite(sizes[i]) ? totals[i] / sizes[i] : NAN, kind_of_batch(sizes[i]));
}

static Entry *new_entry(Import *import, const char *id, const cJSON *description)
{
    Entry *entry = entry_new(import, id);
    entry_parse_path(entry, entry->name, '\0');
    if (json_first(json_get(description, "throughput")))
        facts_copy(&entry->metadata, description, "throughput", NULL);
    return entry;
}

static void read_message(Import *import, const cJSON *message)
{
    if (json_has_string(message, "reason", "benchmark-complete"))
        read_batches(new_entry(import, json_get_string(message, "id"), message), json_get_string(message, "unit"),
                     json_get(message, "measured_values"), json_get(message, "iteration_count"));
}

/* Only raw.csv, where there is one, tells a custom measurement from time: its rows end in ",UNIT,ITERATIONS". */
static char *read_unit(Import *import)
{
    g_autofree char *raw = import_side_text(import, "raw.csv");
    char *last = raw ? strrchr(raw, ',') : NULL;
    if (last)
        *last = '\0';
    const char *unit = last ? strrchr(raw, ',') : NULL;
    return g_strdup(unit ? unit + 1 : import->options->unit ? import->options->unit : "ns");
}

static void read_sample_file(Import *import, const cJSON *samples)
{
    const cJSON *description = import_side_json(import, "benchmark.json");
    const char *id = description ? json_get_string(description, "full_id") : import->options->name;
    if (!id) {
        import_fail(import,
                    "Criterion names these samples in a benchmark.json beside them: give its folder, or --name");
        return;
    }
    g_autofree char *unit = read_unit(import);
    read_batches(new_entry(import, id, description), unit, json_get(samples, "times"), json_get(samples, "iters"));
}

bool criterion_is_json(const cJSON *root)
{
    return json_get_string(root, "reason") || (cJSON_IsArray(json_get(root, "iters")) && json_get(root, "times"));
}

void criterion_read_json(Import *import, cJSON *root)
{
    if (json_get_string(root, "reason"))
        read_message(import, root);
    else
        read_sample_file(import, root);
}

bool criterion_is_message(const char *text)
{
    return strncmp(text, MESSAGE_START, strlen(MESSAGE_START)) == 0;
}

/* Where an estimate's figures start, or NULL. A change from the last run has the same form, in per cent. */
static char *find_estimate(char *line)
{
    char *mark = strstr(line, ESTIMATE_MARK);
    return mark && !strchr(mark, '%') && !strspn(mark + strlen(ESTIMATE_MARK), "+-") ? mark : NULL;
}

static bool has_estimate(char *line)
{
    return find_estimate(line) != NULL;
}

static bool has_messages(const char *text)
{
    return criterion_is_message(text) || strstr(text, "\n" MESSAGE_START "\"benchmark-complete\"");
}

bool criterion_is_text(const char *text, const ImportOptions *options)
{
    return has_messages(text) || lines_any(text, ESTIMATE_MARK, has_estimate);
}

/* "[53.071 ns 65.476 ns 75.110 ns]", from after the bracket. */
static void read_estimate(Import *import, const char *name, char *figures)
{
    char *words[6];
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = next_word(&figures);
    double value;
    if (words[5] && g_str_has_suffix(words[5], "]") && parse_number(words[2], &value))
        entry_add(new_entry(import, name, NULL), MAIN_METRIC, words[3], value, SAMPLE_SUMMARY);
    else
        import_fail(import, "the estimate of %s is cut short or damaged", name);
}

static void report_unfinished(Import *import, GString *running)
{
    if (running->len)
        entry_report(entry_new(import, running->str), true, "it began, and failed or was cut off");
    g_string_truncate(running, 0);
}

static void read_console(Import *import, const char *text)
{
    g_auto(Lines) lines = lines_begin(text);
    g_autoptr(GString) previous = g_string_new(NULL); /* a long name has a line to itself */
    g_autoptr(GString) running = g_string_new(NULL);
    for (char *line; (line = lines_read(&lines, import));) {
        char *mark = find_estimate(line);
        if (mark) {
            *mark = '\0';
            g_string_truncate(running, 0);
            read_estimate(import, *g_strstrip(line) ? line : previous->str, mark + strlen(ESTIMATE_MARK));
        } else if (g_str_has_prefix(line, BEGIN_MARK) && (mark = strstr(line, WARMING_MARK))) {
            report_unfinished(import, running);
            *mark = '\0';
            g_string_assign(running, mark > line + strlen(BEGIN_MARK) ? line + strlen(BEGIN_MARK) : "");
        } else if (*g_strstrip(line)) {
            g_string_assign(previous, line);
        }
    }
    report_unfinished(import, running);
    if (strstr(text, " ... bench:")) /* one `cargo bench` can run both harnesses */
        libtest_read_text(import, text);
    import->line = 0;
    if (!import->error)
        import_note(import, "Criterion's console text has only summaries; the folder target/criterion has the samples");
}

static void read_messages(Import *import, const char *text)
{
    g_auto(Lines) lines = lines_begin(text);
    for (char *line; (line = lines_read(&lines, import));) {
        size_t offset = 0;
        bool is_json = criterion_is_message(line) || (line[0] == '{' && lines.is_unended);
        g_autoptr(cJSON) message = is_json ? import_parse_json(import, line, lines.line->len, &offset) : NULL;
        read_message(import, message);
    }
}

void criterion_read_text(Import *import, const char *text)
{
    (has_messages(text) ? read_messages : read_console)(import, text);
}
