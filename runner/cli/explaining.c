/* Chooses what to profile, and which functions to name. */
#include "cli/explaining.h"
#include "ci/variables.h"
#include "cli/output/profile_view.h"
#include "core/base/parse.h"
#include "core/model/redact.h"
#include "core/profile/listing.h"
#include "core/report/render_text.h"
#include <math.h>

#define USUAL_LIMIT_NS 30e9
#define POINTS_SEARCHED "200" /* for the baseline's commit */
#define PROFILES_TRIED 5

void explaining_add_options(Explaining *explaining, GOptionContext *options, ExplainWhen when)
{
    const GOptionEntry on_request[] = {
        SWITCH_FLAG("profile", &explaining->asked, "Then profile it all, and keep the stacks with the results"),
        {0},
    };
    const GOptionEntry of_slower[] = {
        SWITCH_FLAG("no-profile", &explaining->declined, "Do not profile what is slower (or TAILMARK_NO_PROFILE=1)"),
        {0},
    };
    const GOptionEntry common[] = {
        TEXT_FLAG("profile-time", &explaining->time, "The limit for all profiling (default 30s; with --profile none)",
                  "TIME"),
        {0},
    };
    explaining->when = when;
    if (when & EXPLAIN_ON_REQUEST)
        command_add_group(options, "Profile", on_request);
    if (when & EXPLAIN_SLOWER)
        command_add_group(options, "Profile", of_slower);
    command_add_group(options, "Profile", common);
}

bool explaining_prepare(Explaining *explaining, GError **error)
{
    const char *declined = variable("TAILMARK_NO_PROFILE");
    explaining->of_slower =
        explaining->when & EXPLAIN_SLOWER && !explaining->declined && (!declined || g_str_equal(declined, "0"));
    explaining->limit = explaining->asked ? INFINITY : USUAL_LIMIT_NS;
    if (explaining->asked && explaining->declined)
        return fail(error, ERROR_INVALID, "give --profile or --no-profile, not both");
    if (explaining->time && explaining->when == EXPLAIN_ON_REQUEST && !explaining->asked)
        return fail(error, ERROR_INVALID, "--profile-time needs --profile");
    return parse_duration("--profile-time", explaining->time, &explaining->limit, error);
}

/* Profiles `results`, to which --profile adds the rest of the run's, and gives each its profile. */
static GPtrArray *profile_results(const Explaining *explaining, const Program *program, Run *run, GPtrArray *results)
{
    guint chosen = results->len;
    for (guint i = 0; explaining->asked && i < run->results->len; i++) {
        guint at = 0;
        while (at < chosen && results->pdata[at] != run->results->pdata[i])
            at++;
        if (at == chosen && profiling_suits(run->results->pdata[i]))
            g_ptr_array_add(results, run->results->pdata[i]);
    }
    if (explaining->asked && !results->len)
        note("nothing was profiled: only times have a profile");
    GPtrArray *all = profiling_follow_up(NULL, program, results, explaining->limit);
    for (guint i = 0; i < all->len; i++) {
        const Profiled *profiled = all->pdata[i];
        Result *result = results->pdata[i];
        if (profiled)
            result->profile = profile_new(PROFILE_NS, profiled->found.typical,
                                          profiled->found.tail_functions->len ? profiled->found.tail : NULL);
    }
    return all;
}

void explain_run(const Explaining *explaining, const Program *program, Run *run, FILE *to)
{
    fflush(to);
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    g_autoptr(GPtrArray) all = profile_results(explaining, program, run, results);
    for (guint i = 0; i < all->len; i++) {
        fputs(all->pdata[i] ? "\n" : "", to);
        if (all->pdata[i])
            profile_show(to, all->pdata[i]);
    }
}

/* Those that grew, of a list by falling change. */
static cJSON *top_growth(GArray *changed)
{
    while (changed && changed->len && function_change(&g_array_index(changed, FunctionCost, changed->len - 1)) <= 0)
        g_array_remove_index(changed, changed->len - 1);
    return top_functions(FUNCTIONS_CHANGED, changed, "ns");
}

/* A slower tail may be too small a part of the mean call to show as a change. */
static cJSON *functions_of_pair(const Profiled *profiled, Statistic deciding)
{
    if (!profiled)
        return NULL;
    cJSON *functions = top_growth(profiled->changed);
    if (!functions && deciding != STATISTIC_P50)
        functions = top_functions(FUNCTIONS_TAIL, profiled->found.tail_functions, "ns");
    if (!functions) {
        g_autofree char *label = result_shown_label(profiled->names);
        note("%s: no one function is slower by more than the profile's noise", label);
    }
    return functions;
}

static GPtrArray *profile_builds(const Explaining *explaining, const Build *base, const Build *head,
                                 const GPtrArray *results)
{
    return profiling_follow_up(&(Program){build_workload(base), base->command},
                               &(Program){build_workload(head), head->command}, results, explaining->limit);
}

bool explaining_applies(const Explaining *explaining, const Recipe *recipe, const Result *result)
{
    return explaining->of_slower && !recipe->harness && profiling_suits(result);
}

cJSON *explain_step(const Explaining *explaining, const Build *base, const Build *head, Result *benchmark,
                    Statistic statistic)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    g_ptr_array_add(results, benchmark);
    g_autoptr(GPtrArray) all = profile_builds(explaining, base, head, results);
    return functions_of_pair(all->pdata[0], statistic);
}

static double slowdown(const Pairing *pairing)
{
    return pairing->outcome.statistics[pairing->outcome.deciding].ratio.value;
}

static int worst_first(const void *one, const void *other)
{
    double a = slowdown(*(Pairing *const *)one), b = slowdown(*(Pairing *const *)other);
    return (a < b) - (a > b);
}

void explain_pairings(const Explaining *explaining, const Build *base, const Build *head, GPtrArray *pairings)
{
    g_autoptr(GPtrArray) slower = g_ptr_array_new(), results = g_ptr_array_new();
    for (guint i = 0; i < pairings->len; i++) {
        Pairing *pairing = pairings->pdata[i];
        if (pairing->outcome.verdict == PAIRED_SLOWER && explaining_applies(explaining, head->recipe, pairing->head))
            g_ptr_array_add(slower, pairing);
    }
    g_ptr_array_sort(slower, worst_first);
    for (guint i = 0; i < slower->len; i++)
        g_ptr_array_add(results, ((Pairing *)slower->pdata[i])->head);
    g_autoptr(GPtrArray) all = profile_builds(explaining, base, head, results);
    for (guint i = 0; i < slower->len; i++) {
        Pairing *pairing = slower->pdata[i];
        pairing->functions = functions_of_pair(all->pdata[i], pairing->outcome.deciding);
        redact_values(pairing->functions);
    }
}

/* Each function's own time in a result's stored profile, or NULL. */
static Stacks *fetch_profile(Client *client, const cJSON *point, GError **error)
{
    g_autofree char *path = g_strdup_printf("results/%.0f/profile", json_get_number(point, "result"));
    g_autoptr(cJSON) reply = client_call(client, "GET", path, NULL, error);
    if (!json_has_string(reply, "unit", "ns"))
        return NULL;
    Stacks *stacks = stacks_new();
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(reply, "functions"))
        if (json_get_string(entry, "function"))
            stacks_add_folded(stacks, json_get_string(entry, "function"), json_get_number(entry, "own"));
    return stacks;
}

/* Typical calls in the newest of the row's baseline that was profiled, or NULL. */
static Stacks *baseline_profile(Client *client, const cJSON *baseline, const cJSON *row)
{
    if (!client || !(json_get_number(row, "series") > 0) || !json_get_string(baseline, "branch"))
        return NULL;
    g_autoptr(GString) path = g_string_new(NULL);
    g_string_printf(path, "series/%.0f/history", json_get_number(row, "series"));
    query_add(path, "branch", json_get_string(baseline, "branch"));
    query_add(path, "limit", POINTS_SEARCHED);
    g_autoptr(cJSON) history = client_call(client, "GET", path->str, NULL, NULL);
    const cJSON *points = json_get(history, "points");
    const char *commit = json_get_string(baseline, "commit");
    int end = cJSON_GetArraySize(points), at = end;
    while (commit && at > 0 && !json_has_string(cJSON_GetArrayItem(points, at - 1), "commit", commit))
        at--;
    end = at ? at : end;
    for (at = end - 1; at >= MAX(end - PROFILES_TRIED, 0); at--) {
        g_autoptr(GError) problem = NULL;
        Stacks *stacks = fetch_profile(client, cJSON_GetArrayItem(points, at), &problem);
        if (stacks || (problem && problem->code != ERROR_NOT_FOUND))
            return stacks;
    }
    return NULL;
}

static bool median_is_at_fault(const cJSON *row)
{
    const cJSON *median = cJSON_GetArrayItem(json_get(row, "statistics"), STATISTIC_P50);
    return json_has_string(median, "verdict", "regressed") ||
           json_get_number(median, "value") > json_get_number(json_get(row, "budget"), "deadline");
}

static cJSON *functions_of_row(const Findings *found, const cJSON *report, const cJSON *row, Client *client)
{
    if (!median_is_at_fault(row) && found->tail_functions->len)
        return top_functions(FUNCTIONS_TAIL, found->tail_functions, "ns");
    g_autoptr(Stacks) before = baseline_profile(client, json_get(report, "baseline"), row);
    g_autoptr(GArray) changed = before ? findings_changed_roughly(before, found->typical) : NULL;
    cJSON *functions = top_growth(changed);
    return functions ? functions : top_functions(FUNCTIONS_TYPICAL, found->typical_functions, "ns");
}

void explain_report(const Explaining *explaining, const Program *program, Run *run, cJSON *report, Client *client)
{
    g_autoptr(GHashTable) by_label = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; (explaining->of_slower || explaining->asked) && i < run->results->len; i++) {
        Result *result = run->results->pdata[i];
        if (profiling_suits(result))
            g_hash_table_insert(by_label, benchmark_label(result->benchmark, result->params, result->metric), result);
    }
    g_autoptr(GPtrArray) rows = g_ptr_array_new(), results = g_ptr_array_new();
    cJSON *row;
    cJSON_ArrayForEach (row, json_get(report, "results")) {
        const char *label = json_get_string(row, "label");
        Result *result = label ? g_hash_table_lookup(by_label, label) : NULL;
        if (result && json_has_string(row, "verdict", "regressed") && !json_get(row, "functions") &&
            g_hash_table_remove(by_label, label)) {
            g_ptr_array_add(rows, row);
            g_ptr_array_add(results, result);
        }
    }
    g_autoptr(GPtrArray) all = profile_results(explaining, program, run, results);
    for (guint i = 0; i < all->len; i++) {
        const Profiled *profiled = all->pdata[i];
        result_redact(results->pdata[i]);
        if (profiled && i < rows->len)
            json_set((cJSON **)&rows->pdata[i], "functions",
                     functions_of_row(&profiled->found, report, rows->pdata[i], client));
    }
}
