/* Projects, their locks and their ids. */
#pragma once
#include "core/model/run.h"
#include "store/db/db.h"

#define FIRST_DEFAULT_BRANCH "main" /* until a run or the admin names another */

#define LAST_PROJECT_ID INT64_C(9000000000000000) /* no project gives out an id above it */

/* Who set the default branch. Runs can change only the first two. */
typedef enum { DEFAULT_GUESSED, DEFAULT_NAMED, DEFAULT_CHOSEN, DEFAULT_UNKNOWN } DefaultSource;
extern const char *const default_source_names[]; /* of the first three, and then NULL */

typedef struct {
    int64_t id;
    char *name;
    char *default_branch; /* never NULL */
    DefaultSource default_source;
    char *former_default_branch; /* its name before a rename that was followed, or NULL */
    GStrv tracked_branches;      /* glob patterns; never NULL */
    char *repository_url;
    bool public_read, public_subjects;
    int64_t revision, series_epoch;
} Project;

void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* Whether the branch is the default one, or matches a tracked pattern. */
bool project_tracks(const Project *project, const char *branch);

/* Whether the code is only proposed to the project: a pull request's or a fork's. */
static inline bool git_is_proposal(const Git *git)
{
    return git->pull_request || git->fork;
}

/* The patterns in a text, where commas and white space both separate. */
GStrv branch_patterns_split(const char *text);

/* NULL when there is no such project. */
Project *project_find(Db *db, const char *name);
Project *project_load(Db *db, int64_t id);
/* Up to `limit` projects with ids above `after`, in the order of their ids. */
GPtrArray *projects_list(Db *db, int64_t after, int64_t limit);
/* The ids (int64_t) of all projects. */
GArray *project_ids(Db *db);

/* Creates the project unless it exists, and returns its id. */
int64_t project_create(Db *db, const char *name);

/* Begins a write to a project: other servers' writes to it wait, and its revision rises. If the project is gone, the
 * transaction fails with ERROR_NOT_FOUND and this gives NULL. */
Project *project_lock(Db *db, int64_t id);
/* The same for writes of what is only derived from the project's data, which leave the revision alone. */
Project *project_lock_quietly(Db *db, int64_t id);

/* The first of `count` consecutive new ids. No id is used twice, for anything, in any project. It locks the
 * project if this transaction has not, and so fails with ERROR_NOT_FOUND if the project is gone. */
int64_t project_take_ids(Db *db, int64_t project, int64_t count);
/* Begins a write to the server's own rows, such as people and roles: other servers' writes to them wait. */
void server_lock(Db *db);
/* One new id of a project, or with 0 of the server itself, which that locks. */
int64_t project_or_server_take_id(Db *db, int64_t project);
/* Whether the id is one that this project gives out. */
bool project_owns_id(int64_t project, int64_t id);

/* Makes every server forget which series a name leads to. Call it on renaming, merging, archiving or deleting one. */
void project_forget_series(Db *db, int64_t project);
