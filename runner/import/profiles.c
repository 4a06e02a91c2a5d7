/* Gives other tools' folded stacks to results. */
#include "import/profiles.h"
#include "core/base/limits.h"
#include "import/reader/internal.h"

const char *const profile_flag_names[CALLS_COUNT] = {"profile", "tail-profile"};

typedef struct {
    Stacks *stacks[CALLS_COUNT];
} Collected;

static void collected_free(void *item)
{
    for (ProfileCalls calls = 0; calls < CALLS_COUNT; calls++)
        stacks_free(((Collected *)item)->stacks[calls]);
    g_free(item);
}

static Stacks *read_file(const char *path, GError **error)
{
    Import import = {.path = g_str_equal(path, "-") ? "stdin" : path};
    size_t length = 0;
    g_autofree char *text = source_decode(&import, source_read(&import, path, &length), &length);
    g_autoptr(GError) fault = NULL;
    g_autoptr(Stacks) stacks = NULL;
    if (text && strlen(text) != length)
        import_fail(&import, "this is no text: turn it into folded stacks first, such as 'main;f 12'");
    else if (text && !(stacks = stacks_read(text, &fault)))
        import_fail(&import, "%s", fault->message);
    else if (text && stacks_total(stacks) == 0)
        import_fail(&import, "there is no stack with a weight above 0 in the file");
    if (!import.error)
        return g_steal_pointer(&stacks);
    g_propagate_error(error, import.error);
    return NULL;
}

/* The length of "NAME=" at the start of the argument, or 0. */
static size_t name_length(const char *argument, const char *name)
{
    return g_str_has_prefix(argument, name) && argument[strlen(name)] == '=' ? strlen(name) + 1 : 0;
}

/* How well the argument names a result; *length is where its file begins. A name and a path may both hold '=', so the
 * result's own name shows where they divide. The longest name wins, then a whole label, then the metric "time". */
static size_t rank_of(const Result *result, const char *argument, size_t *length)
{
    if (result->is_derived)
        return 0;
    g_autofree char *label = g_str_has_prefix(argument, result->benchmark)
                                 ? benchmark_label(result->benchmark, result->params, result->metric)
                                 : NULL;
    size_t whole = label ? name_length(argument, label) : 0;
    *length = MAX(whole, name_length(argument, result->benchmark));
    return 1 + 4 * *length + (whole ? 2 : 0) + g_str_equal(result->metric, "time");
}

/* The one result that the argument names best, and its file. */
static Result *find_result(GPtrArray *runs, const char *argument, const char **path, GError **error)
{
    Result *best = NULL, *rival = NULL;
    size_t best_rank = 0;
    for (guint i = 0; i < runs->len; i++) {
        const GPtrArray *results = ((const Run *)runs->pdata[i])->results;
        for (guint j = 0; j < results->len; j++) {
            Result *result = results->pdata[j];
            size_t length = 0, rank = rank_of(result, argument, &length);
            if (!best || rank > best_rank) {
                best = result;
                best_rank = rank;
                rival = NULL;
                *path = argument + length;
            } else if (rank == best_rank && !rival) {
                rival = result;
            }
        }
    }
    if (!rival)
        return best;
    g_autofree char *one = benchmark_label(best->benchmark, best->params, best->metric);
    g_autofree char *other = benchmark_label(rival->benchmark, rival->params, rival->metric);
    if (g_str_equal(one, other))
        (void)fail(error, ERROR_INVALID, "there are several results of '%s': post each with its own profile", one);
    else
        (void)fail(error, ERROR_INVALID, "'%s' could belong to '%s' or '%s': name its result, as in '%s=FILE'",
                   argument, one, other, one);
    return NULL;
}

/* Several files for one result add up, as those of its processes do. */
static bool take_file(GHashTable *by_result, GPtrArray *runs, ProfileCalls calls, const char *argument, GError **error)
{
    const char *path = argument;
    Result *result = find_result(runs, argument, &path, error);
    g_autoptr(Stacks) stacks = result ? read_file(path, error) : NULL;
    if (!stacks)
        return false;
    Collected *collected = g_hash_table_lookup(by_result, result);
    if (!collected && calls == CALLS_TAIL)
        return fail(error, ERROR_INVALID, "'%s' needs a --profile of its typical calls too", result->benchmark);
    if (!collected)
        g_hash_table_insert(by_result, result, collected = g_new0(Collected, 1));
    if (collected->stacks[calls])
        stacks_merge(collected->stacks[calls], stacks, 1);
    else
        collected->stacks[calls] = g_steal_pointer(&stacks);
    return true;
}

static bool choose_unit(const ProfileFiles *files, ProfileUnit *unit, GError **error)
{
    while (files->unit && profile_unit_names[*unit] && !g_str_equal(profile_unit_names[*unit], files->unit))
        ++*unit;
    if (!profile_unit_names[*unit])
        return fail(error, ERROR_INVALID, "--profile-unit: '%s' is not samples, ns or instructions", files->unit);
    return !files->unit || files->files[CALLS_TYPICAL] || fail(error, ERROR_INVALID, "--profile-unit needs --profile");
}

bool import_profiles(const ProfileFiles *files, GPtrArray *runs, GPtrArray *notes, GError **error)
{
    ProfileUnit unit = PROFILE_SAMPLES;
    if (!choose_unit(files, &unit, error))
        return false;
    g_autoptr(GHashTable) by_result = g_hash_table_new_full(NULL, NULL, NULL, collected_free);
    for (ProfileCalls calls = 0; calls < CALLS_COUNT; calls++) {
        for (GStrv argument = files->files[calls]; argument && *argument; argument++) {
            if (!take_file(by_result, runs, calls, *argument, error)) {
                g_prefix_error(error, "--%s: ", profile_flag_names[calls]);
                return false;
            }
        }
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, by_result);
    for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);) {
        Result *result = key;
        Stacks **stacks = ((Collected *)value)->stacks;
        profile_free(result->profile);
        result->profile = profile_new(unit, stacks[CALLS_TYPICAL], stacks[CALLS_TAIL]);
        if (result->profile && result->profile->shortened)
            g_ptr_array_add(notes, g_strdup_printf("the profile of '%s' is over the limit of %d MiB, so its lightest "
                                                   "stacks are kept as " STACKS_OTHER,
                                                   result->benchmark, LIMIT_PROFILE_BYTES >> 20));
    }
    return true;
}
