/* Loads what is to be profiled, and shares out the time. */
#include "profile/profiling.h"
#include "core/base/quantity.h"
#include "core/report/render_text.h"
#include "process/console.h"
#include "process/interrupt.h"
#include "profile/pass.h"
#include "profile/recorder.h"
#include <math.h>

#define SHORTEST_SHARE_NS 2e9 /* of a limit, for one case: a few good profiles are of more use than many poor ones */
#define SAMPLED_SHARE 0.6     /* of that; the rest is for starting processes and naming functions */

void profiled_free(Profiled *profiled)
{
    if (!profiled)
        return;
    result_free(profiled->names);
    findings_clear(&profiled->found);
    g_clear_pointer(&profiled->changed, g_array_unref);
    g_free(profiled);
}

bool profiling_suits(const Result *result)
{
    return !result->error && is_time(result->unit);
}

static const Case *same_case(const Suite *base, const Suite *head, const Case *one)
{
    g_autofree char *wanted = suite_label(head, one);
    for (guint i = 0; i < base->cases->len; i++) {
        g_autofree char *label = suite_label(base, base->cases->pdata[i]);
        if (head->path ? g_str_equal(label, wanted) : head->cases->pdata[i] == one)
            return base->cases->pdata[i];
    }
    return NULL;
}

/* A case that the base lacks is profiled alone. */
static Profiled *profile_case(const Suite *base, const Suite *head, const Case *one, const Plan *plan,
                              PassLimits limits)
{
    g_autoptr(Run) run = run_new();
    Side sides[] = {{base, base ? same_case(base, head, one) : NULL, run}, {head, one, run}};
    measure_name_case(&sides[1], plan);
    Profiled *profiled = g_new0(Profiled, 1);
    profiled->names = g_ptr_array_steal_index(run->results, 0);
    int count = sides[0].one ? 2 : 1;
    g_autoptr(GError) failure = NULL;
    if (!pass_carry_out(sides + 2 - count, count, plan, limits, &profiled->found, &profiled->changed, &failure))
        profiled->names->error = g_strdup(failure->message);
    return profiled;
}

/* With no `given` limits, those of the head's flags hold. */
static GPtrArray *profile_cases(const Program *base, const Program *head, const PassLimits *given, GError **error)
{
    g_auto(Plan) plan = {0};
    if (!workload_plan(&head->workload, &plan, error))
        return NULL;
    plan.memory = false;
    PassLimits asked = {plan.max_time > 0 ? plan.max_time : PASS_USUAL_MAX_TIME_NS, MAX(plan.repeats, 0),
                        head->workload.warmup ? plan.warmup : PLAN_AUTO};
    g_autoptr(Suite) head_suite = workload_selected_suite(&head->workload, head->argv, NULL, &plan, error);
    g_autoptr(Suite) base_suite = head_suite && base ? workload_suite(&base->workload, base->argv, &plan, error) : NULL;
    if (!head_suite || (base && !base_suite))
        return NULL;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)profiled_free);
    for (guint i = 0; i < head_suite->cases->len; i++) {
        g_ptr_array_add(
            all, profile_case(base_suite, head_suite, head_suite->cases->pdata[i], &plan, given ? *given : asked));
        progress_clear();
        if (!interrupt_check(error))
            return NULL;
    }
    return g_steal_pointer(&all);
}

GPtrArray *profiling_run(const Program *base, const Program *head, GError **error)
{
    if (recorder_check_system(error))
        return profile_cases(base, head, NULL, error);
    g_prefix_error(error, "cannot profile: ");
    return NULL;
}

static Profiled *profile_result(const Program *base, Program head, const Result *result, double time)
{
    g_autofree char *label = benchmark_label(result->benchmark, result->params, NULL);
    char *only[] = {label, NULL};
    if (head.workload.suite)
        head.workload.cases = only;
    g_autoptr(GError) failure = NULL;
    PassLimits limits = {fmin(SAMPLED_SHARE * time, PASS_USUAL_MAX_TIME_NS), .warmup = PLAN_AUTO};
    g_autoptr(GPtrArray) all = profile_cases(base, &head, &limits, &failure);
    g_autoptr(Profiled) profiled = all ? g_ptr_array_steal_index(all, 0) : NULL;
    if (profiled && !profiled->names->error)
        return g_steal_pointer(&profiled);
    g_autofree char *shown = terminal_text(label);
    note("%s was not profiled: %s", shown, profiled ? profiled->names->error : failure->message);
    return NULL;
}

GPtrArray *profiling_follow_up(const Program *base, const Program *head, const GPtrArray *results, double limit)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)profiled_free);
    g_autoptr(GError) failure = NULL;
    double end = (double)g_get_monotonic_time() * 1e3 + limit;
    guint count = results->len && recorder_check_system(&failure) ? results->len : 0;
    if (failure)
        note("nothing was profiled: %s", failure->message);
    else if (count)
        note("profiling %u benchmark%s", count, count == 1 ? "" : "s");
    interrupt_set_deadline(limit);
    for (double left = limit; all->len < count && interrupt_check(NULL) && left >= fmin(SHORTEST_SHARE_NS, limit) / 2;
         left = end - (double)g_get_monotonic_time() * 1e3) {
        double share = fmin(fmax(left / (count - all->len), SHORTEST_SHARE_NS), left);
        g_ptr_array_add(all, profile_result(base, *head, results->pdata[all->len], share));
    }
    interrupt_set_deadline(INFINITY);
    if (all->len < count && interrupt_check(NULL))
        note("%u more were not profiled within %s (see --profile-time)", count - all->len,
             quantity_format(limit, "ns").text);
    g_ptr_array_set_size(all, (int)results->len);
    return all;
}
