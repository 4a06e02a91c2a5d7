/* A result's profile. */
#include "core/profile/profile.h"
#include "core/base/limits.h"
#include "core/json/fields.h"
#include <math.h>

#define WHOLE_NS_FROM 1e4

const char *const profile_unit_names[] = {"samples", "ns", "instructions", NULL};
const char *const profile_calls_names[] = {"typical", "tail", NULL};

/* Each stack takes over what rounding the last one left, so the total stays. */
static Stacks *rounded(const Stacks *stacks)
{
    Stacks *whole = stacks_new();
    g_autoptr(GArray) list = stacks_list(stacks);
    double left = 0;
    for (guint i = 0; i < list->len; i++) {
        const Stack *stack = &g_array_index(list, Stack, i);
        double weight = fmax(0, round(stack->weight + left));
        left += stack->weight - weight;
        stacks_add_folded(whole, stack->stack, weight);
    }
    return whole;
}

static void set_stacks(Profile *profile, ProfileCalls calls, const Stacks *stacks)
{
    profile->folded[calls] = stacks_write_within(stacks, LIMIT_PROFILE_BYTES, &profile->shortened);
    if (!*profile->folded[calls])
        g_clear_pointer(&profile->folded[calls], g_free);
}

Profile *profile_new(ProfileUnit unit, const Stacks *typical, const Stacks *tail)
{
    g_autoptr(Profile) profile = g_new0(Profile, 1);
    profile->unit = unit;
    for (ProfileCalls calls = 0; calls < CALLS_COUNT; calls++) {
        const Stacks *stacks = calls == CALLS_TAIL ? tail : typical;
        g_autoptr(Stacks) whole =
            stacks && unit == PROFILE_NS && stacks_total(stacks) >= WHOLE_NS_FROM ? rounded(stacks) : NULL;
        if (stacks)
            set_stacks(profile, calls, whole ? whole : stacks);
    }
    return profile->folded[CALLS_TYPICAL] ? g_steal_pointer(&profile) : NULL;
}

void profile_free(Profile *profile)
{
    for (ProfileCalls calls = 0; profile && calls < CALLS_COUNT; calls++)
        g_free(profile->folded[calls]);
    g_free(profile);
}

Stacks *profile_stacks(const Profile *profile, ProfileCalls calls)
{
    return profile->folded[calls] ? stacks_read(profile->folded[calls], NULL) : NULL;
}

ProfileComparison profile_compare(const Profile *profile, ProfileCalls calls, const Profile *baseline)
{
    ProfileComparison sides = {.after = profile_stacks(profile, calls)};
    if (baseline || calls == CALLS_TAIL)
        sides.before = baseline ? profile_stacks(baseline, calls) : profile_stacks(profile, CALLS_TYPICAL);
    sides.by_shares =
        sides.before && (profile->unit == PROFILE_SAMPLES || (baseline && baseline->unit != profile->unit));
    if (sides.by_shares) {
        g_autoptr(Stacks) shares = stacks_new();
        stacks_merge(shares, sides.before, stacks_total(sides.after) / stacks_total(sides.before));
        stacks_free(sides.before);
        sides.before = g_steal_pointer(&shares);
    }
    return sides;
}

void profile_comparison_clear(ProfileComparison *comparison)
{
    g_clear_pointer(&comparison->after, stacks_free);
    g_clear_pointer(&comparison->before, stacks_free);
}

void profile_encode(JsonWriter *out, const Profile *profile)
{
    if (!profile)
        return;
    json_begin_object(out, "profile");
    json_string(out, "unit", profile_unit_names[profile->unit]);
    for (ProfileCalls calls = 0; calls < CALLS_COUNT; calls++)
        if (profile->folded[calls])
            json_string(out, profile_calls_names[calls], profile->folded[calls]);
    json_end_object(out);
}

static bool decode_stacks(cJSON *object, Profile *profile, ProfileCalls calls, GError **error)
{
    const char *key = profile_calls_names[calls];
    g_autoptr(cJSON) member = field_take(object, key);
    if (!member)
        return calls == CALLS_TAIL || fail(error, ERROR_INVALID, "%s: is required", key);
    if (!cJSON_IsString(member))
        return fail(error, ERROR_INVALID, "%s: must be a string of folded stacks", key);
    if (strlen(member->valuestring) > LIMIT_PROFILE_BYTES)
        return fail(error, ERROR_TOO_LARGE,
                    "%s: is longer than the limit of %d bytes; 'tailmark post --profile' shortens stacks to fit", key,
                    LIMIT_PROFILE_BYTES);
    g_autoptr(Stacks) stacks = stacks_read(member->valuestring, error);
    if (!stacks) {
        g_prefix_error(error, "%s: ", key);
        return false;
    }
    set_stacks(profile, calls, stacks);
    return profile->folded[calls] || fail(error, ERROR_INVALID, "%s: holds no stack with a weight above 0", key);
}

bool profile_decode(cJSON *object, Profile **profile, GError **error)
{
    const cJSON *given = json_get(object, "profile");
    g_autoptr(cJSON) member = cJSON_IsObject(given) || cJSON_IsNull(given) ? field_take(object, "profile") : NULL;
    if (!member)
        return true;
    int unit = PROFILE_SAMPLES;
    *profile = g_new0(Profile, 1);
    if (!field_choice(member, "unit", profile_unit_names, &unit, error) ||
        !decode_stacks(member, *profile, CALLS_TYPICAL, error) || !decode_stacks(member, *profile, CALLS_TAIL, error) ||
        !fields_all_read(member, error)) {
        g_prefix_error(error, "profile.");
        return false;
    }
    (*profile)->unit = (ProfileUnit)unit;
    return true;
}
