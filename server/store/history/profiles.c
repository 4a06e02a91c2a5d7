/* Results' profiles. */
#include "store/history/profiles.h"
#include "core/base/limits.h"
#include "store/db/read_limits.h"
#include <string.h>
#include <zlib.h>

/* About what a profile takes in memory, for each byte of its text: as text, and as stacks, functions and frames
 * with a second profile beside it. */
#define TEXT_COPIES 3
#define WORKING_BYTES 96

typedef struct {
    guint index;
    ProfileUnit unit;
    size_t lengths[CALLS_COUNT];
    uint8_t *data;
    uLongf size;
} Packed;

static void packed_clear(void *packed)
{
    g_free(((Packed *)packed)->data);
}

void packed_profiles_add(PackedProfiles *profiles, guint index, const Profile *profile)
{
    if (!profile)
        return;
    g_autofree char *text = g_strconcat(profile->folded[CALLS_TYPICAL], profile->folded[CALLS_TAIL], NULL);
    size_t length = strlen(text), typical = strlen(profile->folded[CALLS_TYPICAL]);
    Packed packed = {index, profile->unit, {typical, length - typical}, .size = compressBound(length)};
    packed.data = g_malloc(packed.size);
    if (compress(packed.data, &packed.size, (const Bytef *)text, length) != Z_OK)
        g_error("out of memory");
    packed.data = g_realloc(packed.data, packed.size);
    if (!profiles->rows) {
        profiles->rows = g_array_new(false, false, sizeof(Packed));
        g_array_set_clear_func(profiles->rows, packed_clear);
    }
    g_array_append_val(profiles->rows, packed);
}

void packed_profiles_clear(PackedProfiles *profiles)
{
    g_clear_pointer(&profiles->rows, g_array_unref);
}

void profiles_insert(Db *db, int64_t project, int64_t run, const PackedProfiles *profiles)
{
    for (guint i = 0; profiles->rows && i < profiles->rows->len; i++) {
        const Packed *packed = &g_array_index(profiles->rows, Packed, i);
        db_exec(db,
                "INSERT INTO profiles (project_id, id, unit, typical_bytes, tail_bytes, stacks) "
                "VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                project, run + 1 + packed->index, profile_unit_names[packed->unit], packed->lengths[CALLS_TYPICAL],
                packed->lengths[CALLS_TAIL], db_bytes(packed->data, packed->size));
    }
}

static Profile *unpack(const char *unit, size_t typical, size_t tail, const uint8_t *data, size_t size)
{
    g_autofree char *text = g_malloc(typical + tail);
    uLongf length = typical + tail;
    if (uncompress((Bytef *)text, &length, data, size) != Z_OK || length != typical + tail)
        return NULL;
    Profile profile = {.folded = {g_strndup(text, typical), tail ? g_strndup(text + typical, tail) : NULL}};
    for (ProfileUnit each = 0; profile_unit_names[each]; each++)
        if (g_strcmp0(unit, profile_unit_names[each]) == 0)
            profile.unit = each;
    return g_memdup2(&profile, sizeof profile);
}

Profile *profile_load(Db *db, int64_t project, int64_t result)
{
    g_autoptr(Rows) rows =
        db_query(db, "SELECT unit, typical_bytes, tail_bytes, stacks FROM profiles WHERE project_id = ?1 AND id = ?2",
                 project, result);
    if (!rows_next(rows))
        return NULL;
    size_t typical = (size_t)rows_int(rows, 1), tail = (size_t)rows_int(rows, 2), size;
    bool is_sound = typical && MAX(typical, tail) <= LIMIT_PROFILE_BYTES;
    if (is_sound && !(db_keeps(db, TEXT_COPIES * (typical + tail)) && db_needs(db, WORKING_BYTES * MAX(typical, tail))))
        return NULL;
    const uint8_t *data = rows_bytes(rows, 3, &size);
    Profile *profile = is_sound ? unpack(rows_text(rows, 0), typical, tail, data, size) : NULL;
    if (!profile)
        db_damaged(db, "a result's profile");
    return profile;
}

#define IN_RANGE " FROM profiles WHERE project_id = ?1 AND id BETWEEN ?2 AND ?3"

GArray *profiles_list(Db *db, int64_t project, ResultRange results)
{
    return rows_to_ids(db_query(db, "SELECT id" IN_RANGE " ORDER BY id", project, results.first, results.last));
}

void profiles_delete(Db *db, int64_t project, ResultRange results)
{
    db_exec(db, "DELETE" IN_RANGE, project, results.first, results.last);
}

bool profile_exists(Db *db, int64_t project, int64_t result, ProfileCalls calls)
{
    return db_scalar(db, "SELECT 1 FROM profiles WHERE project_id = ?1 AND id = ?2 AND tail_bytes >= ?3", project,
                     result, calls == CALLS_TAIL);
}
