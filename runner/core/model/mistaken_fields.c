/* Finds the field of the run document that an unknown name was meant to be. Kept as metadata, such a slip would change
 * the meaning of a run in silence: with "brnach", a feature's results would enter main's history. */
#include "core/model/mistaken_fields.h"

/* Shorter names are one letter from too many other words: "fork" from "work", and "arch" from "march". */
#define LONG_NAME 6
#define SHORT_NAME 4

/* git.subject is not here: a run that misplaces it keeps its meaning, and a program may have a subject of its own. */
static const struct {
    const char *name, *shown;
    const char *fields[36];
} places[] = {
    [IN_RUN] = {"",
                "the run's ",
                {"key", "time", "first_sent", "git", "testbed", "machine", "suite", "suite_version", "suite_hash",
                 "suite_selection", "job_url", "imported", "environment", "metadata", "results"}},
    [IN_GIT] = {"git",
                "the run's git.",
                {"commit", "branch", "time", "ancestors", "merged", "default_branch", "pull_request", "target_branch",
                 "fork", "dirty", "detached", "accepted_regressions"}},
    [IN_MACHINE] = {"machine", "the run's machine.", {"cpu", "arch", "cores"}},
    [IN_RESULT] = {"result",
                   "a result's ",
                   {"benchmark",
                    "params",
                    "version",
                    "group",
                    "tags",
                    "metric",
                    "unit",
                    "better",
                    "samples",
                    "samples_ms",
                    "value",
                    "error",
                    "summary",
                    "sample_kind",
                    "warmup",
                    "frames",
                    "budget",
                    "conditions",
                    "slow_calls",
                    "percentiles",
                    "histogram",
                    "includes_failed",
                    "better_is_guessed",
                    "metadata",
                    "failed_calls",
                    "total_calls",
                    "process_starts"}},
    [IN_BUDGET] = {"budget", "a result's budget.", {"percentile", "limit", "fps", "failed_percent"}},
    [IN_CONDITIONS] = {"conditions",
                       "a result's conditions.",
                       {"threads_requested", "threads_observed", "cpu_ratio", "clock_step_ns", "other_load", "steal",
                        "preliminary", "overridden", "under_load", "rate_asked", "rate_reached", "service_p50_ns",
                        "service_p99_ns", "lateness_p50_ns", "lateness_p99_ns", "command_output", "command_input",
                        "left_running"}},
};

/* What other tools call a field. */
static const struct {
    const char *letters, *field;
} other_names[] = {{"parameters", "params"}, {"branchname", "branch"}, {"gitbranchname", "branch"},
                   {"gitref", "branch"},     {"commitsha", "commit"},  {"commithash", "commit"},
                   {"commitid", "commit"},   {"gitsha", "commit"},     {"githash", "commit"}};

/* A name in lower case with nothing between its words, so that "gitBranch" and "git.branch" are alike. */
typedef struct {
    char text[32]; /* cut where it is too long to be near any field */
} Letters;

static Letters letters_of(const char *name)
{
    Letters letters = {0};
    for (size_t length = 0; *name && length < sizeof letters.text - 1; name++)
        if (!strchr("_-. ", *name))
            letters.text[length++] = g_ascii_tolower(*name);
    for (size_t i = 0; i < G_N_ELEMENTS(other_names); i++)
        if (g_str_equal(letters.text, other_names[i].letters))
            g_strlcpy(letters.text, other_names[i].field, sizeof letters.text);
    return letters;
}

/* Whether one letter was added, dropped, changed or swapped with the next. */
static bool is_one_slip_from(const char *given, const char *field)
{
    size_t length = strlen(field), same = 0;
    while (given[same] && given[same] == field[same])
        same++;
    const char *a = given + same, *b = field + same;
    if (*a && *b && a[0] == b[1] && a[1] == b[0] && g_str_equal(a + 2, b + 2))
        return true;
    if (length < SHORT_NAME || (length < LONG_NAME && same == 0))
        return false;
    return (*a && g_str_equal(a + 1, b)) || (*b && g_str_equal(a, b + 1)) ||
           (*a && *b && length >= LONG_NAME && g_str_equal(a + 1, b + 1));
}

static const char *field_like(const char *given, FieldPlace place, bool allow_slip)
{
    const char *owner = places[place].name;
    if (g_str_has_prefix(given, owner) && given[strlen(owner)] && place != IN_RESULT)
        given += strlen(owner);
    for (const char *const *field = places[place].fields; *field; field++) {
        Letters real = letters_of(*field);
        if (g_str_equal(given, real.text) || (allow_slip && is_one_slip_from(given, real.text)))
            return *field;
    }
    return NULL;
}

/* An exact name wins over a slip, and a field of the object itself over one from elsewhere. */
static const char *field_meant(const char *name, FieldPlace *place)
{
    Letters given = letters_of(name);
    for (int allow_slip = 0; allow_slip < 2; allow_slip++) {
        for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
            FieldPlace other = (*place + i) % G_N_ELEMENTS(places);
            const char *field = field_like(given.text, other, allow_slip);
            if (field) {
                *place = other;
                return field;
            }
        }
    }
    return NULL;
}

/* Anything may have a time. */
static bool holds_git_fields(const cJSON *value)
{
    for (const cJSON *member = cJSON_IsObject(value) ? value->child : NULL; member; member = member->next) {
        const char *field = field_like(letters_of(member->string).text, IN_GIT, false);
        if (field && !g_str_equal(field, "time"))
            return true;
    }
    return false;
}

bool refuse_mistaken_fields(const cJSON *unknown, FieldPlace place, GError **error)
{
    for (const cJSON *member = unknown->child; member; member = member->next) {
        if (cJSON_IsNull(member))
            continue;
        FieldPlace home = place;
        const char *meant = field_meant(member->string, &home);
        if (!meant && holds_git_fields(member)) {
            home = IN_RUN;
            meant = "git";
        }
        if (!meant && json_get_string(member, "typical")) { /* by its content: a build has a "profile" too */
            home = IN_RESULT;
            meant = "profile";
        }
        if (meant)
            return fail(error, ERROR_INVALID,
                        "%s: there is no such field here; did you mean %s%s? Facts of your own go in metadata",
                        member->string, places[home].shown, meant);
        if (place == IN_GIT)
            return fail(error, ERROR_INVALID, "%s: there is no such field; facts of your own go in metadata",
                        member->string);
    }
    return true;
}
