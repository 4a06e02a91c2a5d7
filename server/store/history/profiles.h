/* Results' profiles (the table `profiles`). A result that the store loads comes without its own. */
#pragma once
#include "core/profile/profile.h"
#include "store/db/db.h"

/* The profiles of a run that is about to be stored, packed outside the transaction. Starts as {0}. */
typedef struct {
    GArray *rows;
} PackedProfiles;

/* Packs the profile of the run's result at `index`, if it has one. */
void packed_profiles_add(PackedProfiles *profiles, guint index, const Profile *profile);
void packed_profiles_clear(PackedProfiles *profiles);
void profiles_insert(Db *db, int64_t project, int64_t run, const PackedProfiles *profiles);

/* NULL when the result has none, or the read has failed. Work on the stacks of at most two at a time. */
Profile *profile_load(Db *db, int64_t project, int64_t result);

/* Both ends are included in each range of results. */
typedef struct {
    int64_t first, last;
} ResultRange;

/* The results (int64_t) that have a profile, in order. */
GArray *profiles_list(Db *db, int64_t project, ResultRange results);
void profiles_delete(Db *db, int64_t project, ResultRange results);

/* Whether the result has stacks of those calls. */
bool profile_exists(Db *db, int64_t project, int64_t result, ProfileCalls calls);
