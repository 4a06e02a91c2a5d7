/* tailmark admin: a project's settings and housekeeping. */
#include "cli/commands/admin_files.h"
#include "cli/output/listing.h"

typedef struct {
    char *default_branch, *repository_url;
    char *branch_days, *sample_days;
    GStrv tracked, release;
    gboolean public_read, private_read, public_subjects, private_subjects, yes;
} Flags;

static bool list_projects(const Invocation *invocation, GError **error)
{
    g_autoptr(cJSON) projects = client_list(invocation->client, "/api/v1/projects", "projects", SIZE_MAX, error);
    for (const cJSON *project = projects ? projects->child : NULL; project; project = project->next) {
        g_autofree char *name = terminal_text(json_get_string(project, "name"));
        puts(name);
    }
    return projects;
}

/* Whether the project has runs, on `branch` unless that is NULL. One that does not exist yet has none. */
static bool has_runs(const Invocation *invocation, const char *branch, bool *found, GError **error)
{
    g_autoptr(GString) path = g_string_new("runs?limit=1");
    query_add(path, "branch", branch);
    g_autoptr(GError) fault = NULL;
    g_autoptr(cJSON) reply = action_call(invocation, "GET", path->str, NULL, &fault);
    *found = cJSON_GetArraySize(json_get(reply, "runs")) > 0;
    return reply || fault->code == ERROR_NOT_FOUND || (g_propagate_error(error, g_steal_pointer(&fault)), false);
}

static bool check_default_branch(const Invocation *invocation, const char *branch, GError **error)
{
    bool anywhere, there;
    if (!has_runs(invocation, NULL, &anywhere, error) || !has_runs(invocation, branch, &there, error))
        return false;
    return there || !anywhere ||
           fail(error, ERROR_INVALID,
                "the branch '%s' has no runs: check its name, or add --yes to make it the default", branch);
}

/* The words of a list as a terminal may show them. The caller frees it. */
static char *shown_words(const cJSON *object, const char *key)
{
    g_autofree char *words = listing_words(json_get(object, key));
    return terminal_text(words);
}

static bool change_settings(const Invocation *invocation, GError **error)
{
    const Flags *flags = invocation->flags;
    if (flags->public_read && flags->private_read)
        return fail(error, ERROR_INVALID, "give --public or --private, not both");
    if (flags->public_subjects && flags->private_subjects)
        return fail(error, ERROR_INVALID, "give --public-subjects or --private-subjects, not both");
    if (flags->default_branch && !flags->yes && !check_default_branch(invocation, flags->default_branch, error))
        return false;
    g_autoptr(cJSON) body = NULL;
    json_set_string(&body, "default_branch", flags->default_branch);
    json_set_string(&body, "repository_url", flags->repository_url);
    g_autofree char *tracked = flags->tracked ? g_strjoinv(",", flags->tracked) : NULL;
    json_set_string(&body, "tracked_branches", tracked);
    if (flags->public_read || flags->private_read)
        json_set(&body, "public_read", cJSON_CreateBool(flags->public_read));
    if (flags->public_subjects || flags->private_subjects)
        json_set(&body, "public_subjects", cJSON_CreateBool(flags->public_subjects));
    g_autoptr(cJSON) project = action_call(invocation, body ? "PATCH" : "GET", "", body, error);
    if (project)
        listing_print_json(project);
    g_autofree char *kept = shown_words(project, "protected_branches");
    if (*kept && (flags->default_branch || flags->tracked))
        note("no longer tracked, but protected from retention: %s", kept);
    return project;
}

/* PATCHes one member of the run or series that the first argument names, and takes over `value`. */
static bool patch(const Invocation *invocation, const char *kind, const char *key, cJSON *value, const char *outcome,
                  GError **error)
{
    g_autoptr(cJSON) body = NULL;
    json_set(&body, key, value);
    g_autofree char *path = action_id_path(kind, invocation->arguments[0], error);
    g_autoptr(cJSON) reply = path ? action_call(invocation, "PATCH", path, body, error) : NULL;
    if (reply)
        note(outcome, invocation->arguments[0]);
    return reply;
}

static bool exclude(const Invocation *invocation, GError **error)
{
    return patch(invocation, "runs", "excluded", cJSON_CreateString(invocation->arguments[1]),
                 "run %s is out of history and baselines; 'tailmark admin include' brings it back", error);
}

static bool include(const Invocation *invocation, GError **error)
{
    return patch(invocation, "runs", "excluded", cJSON_CreateNull(), "run %s is in history", error);
}

static bool archive(const Invocation *invocation, GError **error)
{
    return patch(invocation, "series", "archived", cJSON_CreateTrue(), "series %s is archived", error);
}

static bool unarchive(const Invocation *invocation, GError **error)
{
    return patch(invocation, "series", "archived", cJSON_CreateFalse(), "series %s is in the lists", error);
}

static bool list_series(const Invocation *invocation, GError **error)
{
    g_autoptr(GString) path = g_string_new("series?archived=true");
    query_add(path, "benchmark", invocation->arguments[0]);
    g_autoptr(cJSON) list = client_list(invocation->client, path->str, "series", SIZE_MAX, error);
    if (!list)
        return false;
    g_autoptr(TextTable) table = text_table_new("rlllll");
    text_table_add(table, "id", "benchmark", "version", "testbed", "cpu", "archived");
    for (const cJSON *series = list->child; series; series = series->next) {
        g_autofree char *id = json_display(json_get(series, "id"));
        g_autofree char *label = reply_label(series);
        text_table_add(table, id, label, listing_cell(series, "version", 30).text,
                       listing_cell(series, "testbed", 30).text,
                       listing_cell(json_get(series, "hardware"), "cpu", 30).text,
                       cJSON_IsTrue(json_get(series, "archived")) ? "yes" : "no");
    }
    listing_print_table(table);
    return true;
}

static bool rename_benchmark(const Invocation *invocation, GError **error)
{
    g_autofree char *from = terminal_text(invocation->arguments[0]);
    g_autofree char *to = terminal_text(invocation->arguments[1]);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(cJSON) body = NULL;
    json_set_string(&body, "from", invocation->arguments[0]);
    json_set_string(&body, "to", invocation->arguments[1]);
    g_autoptr(cJSON) reply = action_call(invocation, "POST", "renames", body, &refusal);
    bool is_in_use = refusal && g_str_has_prefix(refusal->message, "merge:");
    if (is_in_use && !((const Flags *)invocation->flags)->yes)
        return fail(error, ERROR_INVALID, "'%s' is in use, so this merges two histories for good: add --yes", to);
    if (is_in_use) {
        json_set(&body, "merge", cJSON_CreateTrue());
        reply = action_call(invocation, "POST", "renames", body, error);
    } else if (refusal) {
        g_propagate_error(error, g_steal_pointer(&refusal));
    }
    if (reply && is_in_use)
        note("merged '%s' into '%s'", from, to);
    if (reply)
        note("renamed %.0f series and merged %.0f; results under the old name land in the new one",
             json_get_number(reply, "renamed"), json_get_number(reply, "merged"));
    return reply;
}

static bool delete_for_good(const Invocation *invocation, const char *path, const char *what, GError **error)
{
    if (!((const Flags *)invocation->flags)->yes)
        return fail(error, ERROR_INVALID, "this deletes %s %s for good: add --yes", what, invocation->arguments[0]);
    g_autoptr(cJSON) reply = action_call(invocation, "DELETE", path, NULL, error);
    if (reply)
        note("deleted %s %s", what, invocation->arguments[0]);
    return reply;
}

static bool delete_run(const Invocation *invocation, GError **error)
{
    g_autofree char *path = action_id_path("runs", invocation->arguments[0], error);
    return path && delete_for_good(invocation, path, "run", error);
}

static bool delete_series(const Invocation *invocation, GError **error)
{
    g_autofree char *path = action_id_path("series", invocation->arguments[0], error);
    return path && delete_for_good(invocation, path, "series", error);
}

/* The project is an argument, so that no default decides what is deleted. */
static bool delete_project(const Invocation *invocation, GError **error)
{
    g_autoptr(GString) path = g_string_new("/api/v1/projects/");
    g_string_append_uri_escaped(path, invocation->arguments[0], NULL, false);
    return delete_for_good(invocation, path->str, "project", error);
}

static bool set_rule(cJSON **rules, const char *key, const char *flag, const char *text, GError **error)
{
    int64_t days = 0;
    if (text && !g_str_equal(text, "off") && !action_days(flag, text, &days, error))
        return false;
    if (text)
        json_set(rules, key, days ? cJSON_CreateNumber((double)days) : cJSON_CreateNull());
    return true;
}

static void print_rule(const cJSON *rules, const char *key, const char *what)
{
    if (cJSON_IsNumber(json_get(rules, key)))
        printf("%s are kept for %.0f days.\n", what, json_get_number(rules, key));
    else
        printf("%s are kept for ever.\n", what);
}

static void print_preview(const cJSON *rules, const cJSON *loss)
{
    g_autofree char *branches = shown_words(loss, "branches");
    g_autofree char *thinned = shown_words(loss, "thinned_branches");
    print_rule(rules, "branch_days", "Runs of untracked branches");
    print_rule(rules, "sample_days", "Samples");
    printf("To delete now: %.0f runs with %.0f results%s%s.\n", json_get_number(loss, "runs"),
           json_get_number(loss, "results"), *branches ? ", from " : "", branches);
    printf("To keep as summaries: %.0f runs%s%s.\nSamples removed in all: %.0f.\n",
           json_get_number(loss, "thinned_runs"), *thinned ? ", from " : "", thinned, json_get_number(loss, "samples"));
    if (json_get_number(loss, "profiles") > 0)
        printf("Profiles removed: %.0f.\n", json_get_number(loss, "profiles"));
}

/* Writes what the flags ask for into `rules`. */
static bool set_rules(const Flags *flags, cJSON **rules, GError **error)
{
    if (flags->release)
        json_set(rules, "release",
                 cJSON_CreateStringArray((const char *const *)flags->release, (int)g_strv_length(flags->release)));
    return set_rule(rules, "branch_days", "--branch-days", flags->branch_days, error) &&
           set_rule(rules, "sample_days", "--sample-days", flags->sample_days, error);
}

static bool print_protected(const Invocation *invocation, GError **error)
{
    g_autoptr(cJSON) project = action_call(invocation, "GET", "", NULL, error);
    g_autofree char *kept = shown_words(project, "protected_branches");
    if (*kept)
        printf("Protected until --release names them: %s.\n", kept);
    return project;
}

static bool change_retention(const Invocation *invocation, GError **error)
{
    const Flags *flags = invocation->flags;
    g_autoptr(cJSON) edits = NULL;
    g_autoptr(cJSON) rules = action_call(invocation, "GET", "retention", NULL, error);
    if (!rules || !set_rules(flags, &rules, error) || !set_rules(flags, &edits, error))
        return false;
    g_autoptr(cJSON) loss = action_call(invocation, "POST", "retention/preview", rules, error);
    if (!loss)
        return false;
    print_preview(rules, loss);
    if (!flags->release && !print_protected(invocation, error))
        return false;
    if (!edits)
        return true;
    if (!flags->yes) {
        printf("This is a preview: add --yes to %s.\n", flags->release ? "release the branch" : "set these rules");
        return true;
    }
    g_autoptr(cJSON) saved = action_call(invocation, "PATCH", "retention", edits, error);
    if (saved)
        puts(flags->release ? "The branch is released, and these rules apply to it." : "These rules are set.");
    return saved;
}

static const Action actions[] = {
    {"projects", "", "", "List the projects", list_projects},
    {"settings", "",
     "--default-branch --track --repository-url --public --private --public-subjects --private-subjects --yes",
     "Show or change the project's settings", change_settings},
    {"exclude", "RUN REASON", "", "Take a run out of history and baselines", exclude},
    {"include", "RUN", "", "Bring an excluded run back", include},
    {"rename", "OLD NEW", "--yes", "Rename a benchmark, or merge it into another", rename_benchmark},
    {"series", "BENCHMARK", "", "List a benchmark's series with their ids", list_series},
    {"archive", "SERIES", "", "Take a series out of the lists", archive},
    {"unarchive", "SERIES", "", "Bring an archived series back", unarchive},
    {"delete-run", "RUN", "--yes", "Delete a run for good", delete_run},
    {"delete-series", "SERIES", "--yes", "Delete a series and its results for good", delete_series},
    {"delete-project", "NAME", "--yes", "Delete a project for good", delete_project},
    {"retention", "", "--branch-days --sample-days --release --yes", "Show, preview or set retention",
     change_retention},
    {"export", "FILE", "", "Write the project as JSON lines", admin_export},
    {"import", "FILE", "", "Add an export to the project", admin_import},
    {"backup", "FILE", "", "Write a consistent copy of the whole database", admin_backup},
    {0},
};

static Status admin_main(GOptionContext *options, GStrv *argv, GError **error)
{
    Flags flags = {0};
    const GOptionEntry entries[] = {
        TEXT_FLAG("default-branch", &flags.default_branch, "settings: the default branch", "NAME"),
        TEXT_LIST_FLAG("track", &flags.tracked, "settings: all other long-lived branches; repeatable", "GLOB,..."),
        TEXT_FLAG("repository-url", &flags.repository_url, "settings: where commits link to", "URL"),
        SWITCH_FLAG("public", &flags.public_read, "settings: let anyone read the project"),
        SWITCH_FLAG("private", &flags.private_read, "settings: reading needs a token"),
        SWITCH_FLAG("public-subjects", &flags.public_subjects, "settings: show commits' subjects to every reader"),
        SWITCH_FLAG("private-subjects", &flags.private_subjects, "settings: seeing them needs a token"),
        TEXT_FLAG("branch-days", &flags.branch_days, "retention: delete older runs of untracked branches", "DAYS|off"),
        TEXT_FLAG("sample-days", &flags.sample_days, "retention: drop older samples", "DAYS|off"),
        TEXT_LIST_FLAG("release", &flags.release, "retention: let a once tracked branch expire; repeatable", "BRANCH"),
        SWITCH_FLAG("yes", &flags.yes, "Really delete, merge, set retention, or choose a default branch with no runs"),
        {0},
    };
    return actions_main(actions, entries, &flags, options, argv, error);
}

const Command command_admin = {
    .name = "admin",
    .arguments = "ACTION [ARGUMENT...]",
    .summary = "Look after a project: settings, housekeeping, export and backup",
    .details = "RUN and SERIES are ids, as in the dashboard's addresses. A FILE of - is a standard stream.\n"
               "Excluding, renaming and archiving need a write token, and other changes the admin's.\n\n"
               "Examples:\n  tailmark admin exclude 4812 'the host was swapping'\n"
               "  tailmark admin retention --branch-days 90\n  tailmark admin export --project demo demo.jsonl\n",
    .main = admin_main,
};
