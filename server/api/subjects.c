/* Who sees commits' subjects. */
#include "api/subjects.h"
#include "api/access.h"
#include "store/history/commit_names.h"

bool shows_subjects(const Request *request, const Project *project)
{
    return project->public_subjects || access_granted(request, project) >= ACCESS_READ;
}

char *subject_shown(const Request *request, const char *commit)
{
    return shows_subjects(request, request->project) ? commit_subject_load(request->db, request->project->id, commit)
                                                     : NULL;
}

void subject_member(Request *request, const char *commit)
{
    g_autofree char *subject = subject_shown(request, commit);
    json_string(&request->out, "subject", subject);
}

void subjects_fill_report(const Request *request, Db *db, Report *report)
{
    if (!request->project || !shows_subjects(request, request->project))
        return;
    if (!report->subject)
        report->subject = commit_subject_load(db, request->project->id, report->commit);
    if (!report->baseline_subject)
        report->baseline_subject = commit_subject_load(db, request->project->id, report->baseline_commit);
}
