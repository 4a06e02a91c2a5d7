/* The report that wrk or wrk2 prints. With --latency it has percentiles, which take in the answers that were errors. */
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/given_fields.h"
#include "import/formats/readers.h"
#include "import/reader/endpoints.h"

typedef struct {
    Entry *entry;
    GArray *percentiles; /* of GivenPercentile, which come before their count */
    bool is_uncorrected;
    double mean, slowest, requests, recorded, refused, unanswered;
} Printed;

bool wrk_is_text(const char *text, const ImportOptions *options)
{
    return strstr(text, " test @ ") && strstr(text, " threads and ");
}

/* wrk2's spectrum has each percentile to more digits than its short list, which it therefore replaces. */
static void add_percentile(Printed *report, double percentile, double time)
{
    GivenPercentile given = {percentile, time};
    guint at = 0;
    while (at < report->percentiles->len &&
           g_array_index(report->percentiles, GivenPercentile, at).percentile != percentile)
        at++;
    if (at < LIMIT_PERCENTILES)
        g_array_index(g_array_set_size(report->percentiles, MAX(at + 1, report->percentiles->len)), GivenPercentile,
                      at) = given;
}

/* "connect 0, read 2, write 0, timeout 5". */
static double sum_of_errors(char *text)
{
    double sum = 0;
    for (char *word; (word = next_word(&text));)
        sum += g_ascii_isdigit(*word) ? g_ascii_strtod(word, NULL) : 0;
    return sum;
}

static void read_line(Printed *report, char *line)
{
    char *rest;
    double number = g_ascii_strtod(line, &rest), value, share, count;
    const char *times = line + strcspn(line, " ");
    if (g_str_has_prefix(line, "Latency Distribution")) {
        report->is_uncorrected = strstr(line, "Uncorrected") != NULL;
    } else if (g_str_has_prefix(line, "Latency ")) {
        report->mean = next_time(&times);
        next_time(&times);
        report->slowest = next_time(&times);
    } else if (g_str_has_prefix(rest, " requests in ")) {
        report->requests = number;
    } else if (g_str_has_prefix(line, "Socket errors:")) {
        report->unanswered = sum_of_errors(line);
    } else if (g_str_has_prefix(line, "Non-2xx or 3xx responses:")) {
        report->refused = g_ascii_strtod(strchr(line, ':') + 1, NULL);
    } else if (report->is_uncorrected) {
        return;
    } else if (rest != line && *rest == '%') {
        add_percentile(report, number, next_time(&times));
    } else if (hdr_parse_spectrum_row(line, &value, &share, &count)) {
        add_percentile(report, round(share * 1e6) / 1e4, unit_convert(unit_find("ms"), value));
        report->recorded = count;
    }
}

static void finish_report(Printed *report, double rate)
{
    Entry *entry = report->entry;
    /* wrk2 records nothing while it calibrates. */
    double count = isnan(report->recorded) ? report->requests : report->recorded;
    entry->under_load = true;
    entry->includes_failed = report->refused > 0;
    entry_count_calls(entry, report->refused + report->unanswered, report->requests + report->unanswered);
    if (!(count > 0))
        return;
    if (!report->percentiles->len) {
        entry_add(entry, MAIN_METRIC, "ns", report->mean, SAMPLE_SUMMARY);
        import_note(entry->import, "%s has only a mean; run wrk with --latency for percentiles", entry->name);
    } else if (isnan(report->recorded)) {
        add_percentile(report, 100, report->slowest);
    }
    /* The short list is rounded, and may fall outside its neighbours of the spectrum. */
    GivenPercentile *given = (GivenPercentile *)(void *)report->percentiles->data;
    percentiles_sort(given, report->percentiles->len);
    for (guint i = 0; i < report->percentiles->len; i++) {
        if (i > 0 && !isnan(report->recorded))
            given[i].value = fmax(given[i].value, given[i - 1].value);
        entry_add_percentile(entry, MAIN_METRIC, "ns", given[i], count);
    }
    entry_add(entry, "throughput", "req/s", rate, SAMPLE_SUMMARY);
}

/* Each report is a run of its own, so several of one URL are repeats. */
static Entry *begin_report(Import *import, const char *url)
{
    if (import->entries->len)
        import_next_run(import);
    return entry_for_endpoint(import, (Endpoint){import->options->name ? import->options->name : url});
}

void wrk_read_text(Import *import, const char *text)
{
    g_autoptr(GArray) percentiles = g_array_new(false, false, sizeof(GivenPercentile));
    Printed report = {0};
    g_auto(Lines) lines = lines_begin(text);
    for (char *line; (line = lines_read(&lines, import));) {
        const char *url = g_str_has_prefix(line_tidy(line), "Running ") ? strstr(line, " test @ ") : NULL;
        if (url && report.entry) {
            break;
        } else if (url) {
            report = (Printed){begin_report(import, url + strlen(" test @ ")),
                               g_array_set_size(percentiles, 0),
                               .mean = NAN,
                               .slowest = NAN,
                               .requests = NAN,
                               .recorded = NAN};
        } else if (report.entry && g_str_has_prefix(line, "Requests/sec:")) {
            finish_report(&report, g_ascii_strtod(strchr(line, ':') + 1, NULL));
            report.entry = NULL;
        } else if (report.entry) {
            read_line(&report, line);
        }
    }
    if (report.entry)
        import_fail(import, "the report of %s is cut short", report.entry->name);
}
