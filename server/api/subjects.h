/* Who sees commits' subjects. Every route that gives one, or searches them, asks here. */
#pragma once
#include "api/request.h"
#include "core/report/report.h"

/* A credential for the project does. Anybody else does only where the project allows it, however public the rest is. */
bool shows_subjects(const Request *request, const Project *project);

/* NULL if none is known, or the caller may not see it. `commit` may be NULL. The caller frees it. */
char *subject_shown(const Request *request, const char *commit);
/* Writes that as the member "subject". */
void subject_member(Request *request, const char *commit);

/* Gives a report the subjects of its commit and its baseline's, where it lacks them and the caller may see them. */
void subjects_fill_report(const Request *request, Db *db, Report *report);
