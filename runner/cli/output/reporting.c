/* Delivers a report. */
#include "cli/output/reporting.h"
#include "ci/forge.h"
#include "ci/variables.h"
#include "core/model/redact.h"
#include "process/files.h"
#include <stdio.h>
#include <sys/stat.h>

#define SUMMARY_BYTES (1 << 20) /* GitHub drops a step's whole summary above this */
#define SMALLEST_SUMMARY_BYTES 1024

void reporting_add_options(Reporting *reporting, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        TEXT_FLAG("report", &reporting->format_name, "Print text (default), json, markdown or junit", "FORMAT"),
        SWITCH_FLAG("json", &reporting->json, "The same as --report json"),
        RAW_LIST_FLAG("report-file", &reporting->files, "Also write the report to a file (repeatable)", "FORMAT=FILE"),
        SWITCH_FLAG("comment", &reporting->comment,
                    "Keep one comment on the pull request up to date (needs GITHUB_TOKEN or GITLAB_TOKEN)"),
        TEXT_FLAG("comment-id", &reporting->comment_id, "The same, with a separate comment for each NAME", "NAME"),
        SWITCH_FLAG("no-summary", &reporting->no_summary, "Leave GitHub's job summary alone"),
        {0},
    };
    command_add_flags(options, entries);
}

static bool find_format(const char *name, ReportFormat *format, GError **error)
{
    return report_format_find(name, format) ||
           fail(error, ERROR_INVALID, "'%s' is no report format: use text, json, markdown or junit", name);
}

/* Gives the path of "FORMAT=PATH". */
static const char *split_file_flag(const char *flag, ReportFormat *format, GError **error)
{
    const char *equals = strchr(flag, '=');
    if (!equals || !equals[1]) {
        (void)fail(error, ERROR_INVALID, "--report-file takes FORMAT=FILE, such as junit=report.xml");
        return NULL;
    }
    g_autofree char *name = g_strndup(flag, equals - flag);
    return find_format(name, format, error) ? equals + 1 : NULL;
}

bool reporting_prepare(Reporting *reporting, GError **error)
{
    ReportFormat format;
    for (char **flag = reporting->files; flag && *flag; flag++)
        if (!split_file_flag(*flag, &format, error))
            return false;
    const char *name = reporting->format_name ? reporting->format_name : reporting->json ? "json" : "text";
    return find_format(name, &reporting->format, error);
}

static bool write_files(const Reporting *reporting, const cJSON *report, GError **error)
{
    for (char **flag = reporting->files; flag && *flag; flag++) {
        ReportFormat format;
        const char *path = split_file_flag(*flag, &format, error);
        g_autofree char *text = path ? report_render(report, format, 0) : NULL;
        if (!text || !output_write(path, "w", text, error))
            return false;
    }
    return true;
}

static bool write_summary(const char *path, const cJSON *report, GError **error)
{
    struct stat file;
    off_t used = stat(path, &file) == 0 ? file.st_size : 0;
    if (used > SUMMARY_BYTES - SMALLEST_SUMMARY_BYTES)
        return fail(error, ERROR_TOO_LARGE, "it is full");
    g_autofree char *markdown = report_render(report, REPORT_MARKDOWN, SUMMARY_BYTES - used - 1);
    g_autofree char *text = g_strconcat(used ? "\n" : "", markdown, NULL);
    return output_write(path, "a", text, error);
}

static void write_comment(const Reporting *reporting, const cJSON *report)
{
    g_autoptr(Ci) ci = ci_detect();
    const char *pull_request = reporting->pull_request ? reporting->pull_request : ci->pull_request;
    if (ci->forge == FORGE_NONE) {
        note("no comment was written: this is not a job on GitHub Actions or GitLab");
        return;
    }
    if (!pull_request)
        return;
    g_autofree char *markdown = report_render(report, REPORT_MARKDOWN, forge_comment_room(ci->forge));
    g_autoptr(GError) problem = NULL;
    if (forge_comment(ci->forge, pull_request, reporting->comment_id ? reporting->comment_id : "", markdown, &problem))
        return;
    bool refused = problem->code == ERROR_FORBIDDEN && ci->forge == FORGE_GITHUB;
    note("no comment was written: %s%s", problem->message,
         !refused   ? ""
         : ci->fork ? "; a fork's token can only read"
                    : "; the job needs the permission 'pull-requests: write'");
}

Status reporting_deliver(Reporting *reporting, const cJSON *unmasked, GError **error)
{
    g_autoptr(cJSON) report = json_copy(unmasked);
    redact_values(report);
    g_autofree char *text = report_render(report, reporting->format, 0);
    progress_clear();
    if (!reporting->printed)
        fputs(text, stdout);
    fflush(stdout);

    const char *summary = reporting->no_summary ? NULL : variable("GITHUB_STEP_SUMMARY");
    g_autoptr(GError) problem = NULL;
    if (summary && !write_summary(summary, report, &problem))
        note("the report is not in the job summary: %s", problem->message);
    if (reporting->comment || reporting->comment_id)
        write_comment(reporting, report);
    bool written = write_files(reporting, report, error);

    if (cJSON_IsTrue(json_get(report, "failed")))
        return STATUS_REGRESSED;
    return !written || json_get_number(report, "errors") > 0 ? STATUS_ERROR : STATUS_OK;
}

cJSON *report_from_writer(JsonWriter *writer, GError **error)
{
    g_autofree char *text = json_finish(writer);
    if (!text) {
        (void)fail(error, ERROR_INTERNAL, "out of memory");
        return NULL;
    }
    return json_parse(text, strlen(text), JSON_UNBOUNDED, error);
}
