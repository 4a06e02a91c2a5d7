/* A result's profile: the member "profile" of a result in the run document. */
#pragma once
#include "core/json/reader.h"
#include "core/profile/stacks.h"

typedef enum {
    PROFILE_SAMPLES,      /* another tool's counts, of which only the shares mean anything */
    PROFILE_NS,           /* a call */
    PROFILE_INSTRUCTIONS, /* a call */
} ProfileUnit;

typedef enum { CALLS_TYPICAL, CALLS_TAIL, CALLS_COUNT } ProfileCalls;

/* Indexed by ProfileUnit and by ProfileCalls, and ended by NULL. */
extern const char *const profile_unit_names[], *const profile_calls_names[];

typedef struct {
    ProfileUnit unit;
    /* As stacks_write gives them, each within LIMIT_PROFILE_BYTES. The tail's are the whole of a slow call, not its
     * excess, and NULL where slow calls were not told apart. */
    char *folded[CALLS_COUNT];
    bool shortened; /* by profile_new, to fit; in no document */
} Profile;

/* Borrows the stacks, and shortens them if they are too large. The times of a call of 10 µs or more become whole ns,
 * as other tools want them. `tail` may be NULL or empty. NULL if `typical` is empty. */
Profile *profile_new(ProfileUnit unit, const Stacks *typical, const Stacks *tail);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* The stacks of those calls, for the caller to free, or NULL if the profile has none. */
Stacks *profile_stacks(const Profile *profile, ProfileCalls calls);

/* Some calls' stacks, and what they are held against, for core/profile/functions.h. */
typedef struct {
    Stacks *after, *before; /* `before` may be NULL */
    bool by_shares;         /* the weights say nothing of each other, so `before` was scaled to the same total */
} ProfileComparison;

/* Against the same calls of `baseline`; both have them. With `baseline` NULL, slow calls are held against typical ones,
 * and typical ones against nothing. */
ProfileComparison profile_compare(const Profile *profile, ProfileCalls calls, const Profile *baseline);
void profile_comparison_clear(ProfileComparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfileComparison, profile_comparison_clear)

/* Writes the member "profile" of an open object, unless `profile` is NULL. */
void profile_encode(JsonWriter *out, const Profile *profile);
/* Takes that member out of `object`, if it is an object. Any other, such as "release", is the poster's own field. */
bool profile_decode(cJSON *object, Profile **profile, GError **error);
