/* A result's profile: by function, as a flame graph's frames, or as folded stacks. */
#include "api/history/baseline.h"
#include "core/profile/functions.h"
#include "core/stats/quantile.h"
#include "store/history/profiles.h"
#include <math.h>

#define BASELINE_REACH 100
#define MOST_FRAMES 10000

static const char *const formats[] = {"json", "folded", NULL};

static bool has_stacks(Db *db, int64_t project, const Point *point, int calls)
{
    return profile_exists(db, project, point->place.result, calls);
}

static int64_t earlier_profiled(const Request *request, ProfileCalls calls)
{
    int64_t project = request->project_id, run = 0, stored_under = 0;
    result_locate(request->db, project, request->id, &run, &stored_under);
    g_autoptr(Series) series = series_load(request->db, project, stored_under);
    g_autoptr(RunRow) row = run_row_load(request->db, project, run);
    if (!series || !row)
        return 0;
    return usual_baseline(request, &(BaselineSearch){row, series->id, request->id, BASELINE_REACH, has_stacks, calls});
}

static bool require_stacks(const Profile *profile, ProfileCalls calls, const char *field, int64_t id, GError **error)
{
    return (profile && profile->folded[calls]) ||
           fail(error, ERROR_NOT_FOUND, "%s: result %" G_GINT64_FORMAT " has no profile%s", field, id,
                profile ? " of slow calls" : "");
}

static void cost_members(JsonWriter *out, const FunctionCost *cost, bool is_compared)
{
    json_string(out, "function", cost->function);
    json_number(out, "own", cost->own);
    json_number(out, "total", cost->total);
    if (is_compared) {
        json_number(out, "own_before", cost->own_before);
        json_number(out, "total_before", cost->total_before);
    }
}

/* `sampled_call` is the lighter side's total, or 0 where the weights are exact or nothing is compared. */
static void noise_member(JsonWriter *out, double before, double after, double sampled_call)
{
    if (sampled_call > 0 && may_be_noise(before, after, sampled_call))
        json_bool(out, "may_be_noise", true);
}

static void functions_encode(JsonWriter *out, const Stacks *stacks, const Stacks *before, double sampled_call)
{
    g_autoptr(GArray) costs = stacks_functions(stacks, before);
    json_begin_array(out, "functions");
    for (guint i = 0; i < costs->len; i++) {
        const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
        json_begin_object(out, NULL);
        cost_members(out, cost, before);
        if (before)
            json_number(out, "change", function_change(cost));
        noise_member(out, cost->own_before, cost->own, sampled_call);
        json_end_object(out);
    }
    json_end_array(out);
}

static double width_of(const Frame *frame)
{
    return fmax(frame->cost.total, frame->cost.total_before);
}

/* The width that at most MOST_FRAMES are above. No frame is wider than its caller, so those form a whole graph. */
static double width_left_out(const GArray *frames)
{
    if (frames->len <= MOST_FRAMES)
        return 0;
    g_autofree double *widths = g_new(double, frames->len);
    for (guint i = 0; i < frames->len; i++)
        widths[i] = width_of(&g_array_index(frames, Frame, i));
    sort_values(widths, frames->len);
    return widths[frames->len - MOST_FRAMES - 1];
}

static void frames_encode(JsonWriter *out, const Stacks *stacks, const Stacks *before, double sampled_call)
{
    g_autoptr(GArray) frames = stacks_frames(stacks, before);
    double left_out = width_left_out(frames);
    json_begin_array(out, "frames");
    for (guint i = 0; i < frames->len; i++) {
        const Frame *frame = &g_array_index(frames, Frame, i);
        if (width_of(frame) <= left_out)
            continue;
        json_begin_object(out, NULL);
        json_int(out, "depth", frame->depth);
        cost_members(out, &frame->cost, before);
        noise_member(out, frame->cost.total_before, frame->cost.total, sampled_call);
        json_end_object(out);
    }
    json_end_array(out);
}

static void comparison_members(JsonWriter *out, const ProfileComparison *sides, ProfileUnit unit)
{
    bool is_sampled = sides->before && (sides->by_shares || unit != PROFILE_INSTRUCTIONS);
    double sampled_call = is_sampled ? fmin(stacks_total(sides->before), stacks_total(sides->after)) : 0;
    json_bool(out, "by_shares", sides->by_shares);
    json_number(out, "total", stacks_total(sides->after));
    json_number(out, "total_before", sides->before ? stacks_total(sides->before) : NAN);
    functions_encode(out, sides->after, sides->before, sampled_call);
    frames_encode(out, sides->after, sides->before, sampled_call);
}

static bool get_profile(Request *request, GError **error)
{
    int calls = CALLS_TYPICAL, is_folded = false;
    int64_t project = request->project_id, baseline = 0;
    if (!query_choice(request, "calls", profile_calls_names, &calls, error) ||
        !query_choice(request, "format", formats, &is_folded, error) ||
        !query_int(request, "baseline", 1, INT64_MAX, &baseline, error))
        return false;
    if (is_folded && baseline)
        return fail(error, ERROR_INVALID, "baseline: folded stacks are of one result; ask for each by itself");
    g_autoptr(Profile) profile = profile_load(request->db, project, request->id);
    if (!profile && !result_locate(request->db, project, request->id, NULL, NULL))
        return not_found(request, "result", error);
    if (!require_stacks(profile, calls, profile ? "calls" : "id", request->id, error))
        return false;
    if (is_folded) {
        g_autofree char *name =
            g_strdup_printf("%" G_GINT64_FORMAT "-%s.folded", request->id, profile_calls_names[calls]);
        g_string_append(reply_text(request, "text/plain; charset=utf-8", name), profile->folded[calls]);
        return true;
    }
    g_autoptr(Profile) other = baseline ? profile_load(request->db, project, baseline) : NULL;
    if (baseline && !require_stacks(other, calls, "baseline", baseline, error))
        return false;

    g_auto(ProfileComparison) sides = profile_compare(profile, calls, other);
    int64_t usual = earlier_profiled(request, calls);
    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_string(out, "unit", profile_unit_names[profile->unit]);
    json_string(out, "calls", profile_calls_names[calls]);
    json_number(out, "baseline", baseline ? (double)baseline : NAN);
    json_number(out, "usual_baseline", usual ? (double)usual : NAN);
    comparison_members(out, &sides, profile->unit);
    json_end_object(out);
    return true;
}

const Route profile_routes[] = {
    {"GET", PROJECT_PATH "/results/{id}/profile", ACCESS_READ, IN_READ, get_profile, .cacheable = true},
    {0},
};
