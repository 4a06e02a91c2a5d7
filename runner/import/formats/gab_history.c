/* github-action-benchmark's history, as data.js or as bare JSON. Each row is given back the name and parameters that
 * its own tool's file would give it, so that old and new results share a chart. Of a commit only the id, the time
 * and the subject are read, never its people. */
#include "core/base/text.h"
#include "core/model/commit_names.h"
#include "import/formats/readers.h"

#define SCRIPT_START "window.BENCHMARK_DATA"

bool gab_history_is_json(const cJSON *root)
{
    const cJSON *suites = json_get(root, "entries");
    return cJSON_IsObject(suites) && (json_get(root, "lastUpdate") || cJSON_IsArray(suites->child));
}

/* The number after or before a word of the row's "extra", as in "threads: 4" and "4 procs". 0 if there is none. */
static double number_after(const cJSON *row, const char *word)
{
    const char *extra = json_get_string(row, "extra"), *found = extra ? strstr(extra, word) : NULL;
    return found ? g_ascii_strtod(found + strlen(word), NULL) : 0;
}

static double number_before(const cJSON *row, const char *word)
{
    const char *extra = json_get_string(row, "extra"), *found = extra ? strstr(extra, word) : NULL;
    while (found && found > extra && g_ascii_isdigit(found[-1]))
        found--;
    return found ? g_ascii_strtod(found, NULL) : 0;
}

/* Cuts `opening`, and what follows it up to a final `closing`, off the name. Returns what was between them. */
static char *cut_ending(char *name, const char *opening, const char *closing)
{
    char *start = strstr(name, opening);
    if (!start || !g_str_has_suffix(start + strlen(opening), closing))
        return NULL;
    name[strlen(name) - strlen(closing)] = '\0';
    *start = '\0';
    return start + strlen(opening);
}

/* "NAME (PACKAGE) - UNIT", with "-PROCS" moved to the extra. A line with several metrics is first given whole, with
 * the later ones inside its unit, and then, by newer versions, once more for each metric. */
static void read_go_row(Import *import, const cJSON *row, char *name, GHashTable *names)
{
    const char *single_unit = cut_ending(name, " - ", "");
    bool is_repeat = single_unit && g_hash_table_contains(names, name);
    const char *package = cut_ending(name, " (", ")");
    double procs = number_before(row, " procs"), value = gab_value(row);
    g_autofree char *full_name = procs > 0 ? g_strdup_printf("%s-%.0f", name, procs) : g_strdup(name);
    Entry *entry = go_entry(import, full_name, package);
    if (!package) /* with no parameters at all, it gets the whole set from the results that follow */
        g_clear_pointer(&entry->params, cJSON_Delete);
    g_autofree char *units = g_strdup(json_get_string(row, "unit"));
    for (char *rest = units, *unit; rest && !is_repeat && (unit = next_word(&rest));) {
        go_add(entry, unit, value, SAMPLE_SUMMARY);
        const char *number = next_word(&rest);
        if (!number || !parse_number(number, &value))
            break;
    }
}

/* Repetitions come as rows of one name, followed by NAME_mean, NAME_median, NAME_stddev and NAME_cv. */
static void read_google_row(Import *import, const cJSON *row, char *name, GHashTable *names)
{
    char *ending = google_aggregate_ending(name);
    if (!json_get(row, "value")) /* BigO and RMS */
        return;
    if (ending) {
        g_autofree char *spread = g_strdup_printf("%.*s_stddev", (int)(ending - name), name);
        if (g_hash_table_contains(names, spread)) {
            bool is_median = g_str_equal(ending, "_median");
            *ending = '\0';
            if (!is_median || g_hash_table_contains(names, name))
                return;
        }
    }
    Entry *entry = google_entry(import, name, NULL);
    if (gab_value(row) == 0)
        entry_report(entry, false, "failed or skipped");
    else
        gab_add(entry, row, gab_value(row));
}

/* 'NAME ( {"size":"16"} )'. The mode is not recorded, so a time is taken to be of the usual one, avgt. */
static void read_jmh_row(Import *import, const cJSON *row, char *name)
{
    const char *params = cut_ending(name, " ( ", " )"), *unit = json_get_string(row, "unit");
    Entry *entry = entry_new(import, name);
    g_autoptr(cJSON) parsed = params ? json_parse(params, strlen(params), JSON_STRICT, NULL) : NULL;
    entry->params = cJSON_IsObject(parsed) ? g_steal_pointer(&parsed) : NULL;
    bool is_rate = unit && g_str_has_prefix(unit, "ops/");
    double threads = fmax(1, number_after(row, "threads: "));
    jmh_describe(entry, is_rate ? "thrpt" : "avgt", threads);
    gab_add(entry, row, gab_value(row) / (is_rate ? threads : 1));
}

static void read_row(Import *import, const char *tool, const cJSON *row, GHashTable *names)
{
    g_autofree char *name = g_strdup(json_get_string(row, "name"));
    if (name && g_str_equal(tool, "go")) {
        read_go_row(import, row, name, names);
    } else if (name && g_str_equal(tool, "googlecpp")) {
        read_google_row(import, row, name, names);
    } else if (name && g_str_equal(tool, "jmh")) {
        read_jmh_row(import, row, name);
    } else {
        Entry *entry = entry_new(import, name);
        gab_add(entry, row, gab_value(row));
        if (g_str_has_prefix(tool, "custom"))
            entry_set_better(entry, g_str_equal(tool, "customBiggerIsBetter") ? BETTER_HIGHER : BETTER_LOWER);
    }
}

static void read_run(Import *import, const char *suite, const cJSON *record, bool needs_suite)
{
    import_next_run(import);
    Run *run = import->run;
    const cJSON *commit = json_get(record, "commit"), *rows = json_get(record, "benches"), *row;
    run->suite = g_strdup(suite);
    run->imported = true;
    run->time = facts_time(json_get(record, "date"));
    facts_commit(run, json_get_string(commit, "id"));
    run->git.time = facts_time(json_get(commit, "timestamp"));
    run->git.subject = subject_of_message(json_get_string(commit, "message"));

    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON_ArrayForEach (row, rows)
        if (json_get_string(row, "name"))
            g_hash_table_add(names, (char *)json_get_string(row, "name"));
    const char *tool = json_get_string(record, "tool");
    for (row = json_first(rows); row && !import->error; row = row->next) {
        guint before = import->entries->len;
        if (is_blank(json_get_string(row, "name") ? json_get_string(row, "name") : ""))
            import_fail(import, "a row with no name");
        else
            read_row(import, tool ? tool : "", row, names);
        import_forgive_row(import, before);
    }
    for (guint i = 0; needs_suite && i < import->entries->len; i++)
        json_set_string(&((Entry *)import->entries->pdata[i])->params, "suite", suite);
}

/* The suites that measured a benchmark at a commit where another suite did too, as one suite for each operating system
 * does. Their results must not share a series. A suite that was merely renamed is not among them. */
static GHashTable *find_rival_suites(const cJSON *suites)
{
    GHashTable *rivals = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const cJSON *record, *row;
    for (cJSON *suite = suites->child && suites->child->next ? suites->child : NULL; suite; suite = suite->next) {
        cJSON_ArrayForEach (record, suite) {
            const char *commit = json_get_string(json_get(record, "commit"), "id");
            cJSON_ArrayForEach (row, json_get(record, "benches")) {
                char *key = g_strjoin("\n", commit ? commit : "", json_get_string(row, "name"), NULL);
                cJSON *owner = g_hash_table_lookup(owners, key);
                if (owner && owner != suite) {
                    g_hash_table_add(rivals, owner);
                    g_hash_table_add(rivals, suite);
                }
                g_hash_table_insert(owners, key, suite);
            }
        }
    }
    return rivals;
}

void gab_history_read_json(Import *import, cJSON *root)
{
    const cJSON *suites = json_get(root, "entries"), *suite, *record;
    g_autoptr(GHashTable) rivals = find_rival_suites(suites);
    cJSON_ArrayForEach (suite, suites)
        cJSON_ArrayForEach (record, suite)
            read_run(import, suite->string, record, g_hash_table_contains(rivals, suite));
}

bool gab_history_is_text(const char *text, const ImportOptions *options)
{
    return g_str_has_prefix(skip_blanks(text), SCRIPT_START);
}

void gab_history_read_text(Import *import, const char *text)
{
    const char *after = strstr(text, SCRIPT_START) + strlen(SCRIPT_START);
    size_t offset = after + strspn(after, " \t=") - text;
    g_autoptr(cJSON) root = import_parse_json(import, text, strlen(text), &offset);
    if (root && text[offset + strspn(text + offset, "; \t\r\n")])
        import_fail(import, "there is more text after the end of the data");
    else if (root && gab_history_is_json(root))
        gab_history_read_json(import, root);
}
