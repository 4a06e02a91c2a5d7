/* Keeps the legs of a CI matrix apart. */
#include "store/intake/matrix.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "store/history/branches.h"
#include "store/intake/testbeds.h"

#define RECENT_COMMITS 50 /* a leg that measured none of them has ended */
#define COMMITS_ALONE 2   /* after its first, that show a leg to be an upgrade */
#define MOST_ENTRANTS 64  /* runs before it in a request that a run is held against */
#define ALL_PARTS ((1U << PLATFORM_PARTS) - 1)

/* The run whose leg is sought. A set of parts, as platform_differences gives them, stands for a leg; 0 for none. */
typedef struct {
    Db *db;
    const Project *project;
    const Run *run;
    const Platform *platform;
    RunPlace place; /* only runs with lower ids count */
    bool is_tracked, may_move;
} LegSearch;

typedef struct {
    int64_t id;
    Platform platform;
    char *testbed, *commit;
} Rival;

static const char *testbed_of(const Run *run)
{
    return run->testbed ? run->testbed : DEFAULT_TESTBED;
}

/* NULL if the platform lacks one of the parts. */
static char *leg_name(const LegSearch *search, const Platform *platform, unsigned parts)
{
    g_autoptr(GString) name = g_string_new(testbed_of(search->run));
    for (int part = 0; part < PLATFORM_PARTS; part++) {
        if (parts & 1U << part && !platform->parts[part])
            return NULL;
        if (parts & 1U << part)
            g_string_append_printf(name, "/%s", platform->parts[part]);
    }
    return g_strdup(name->len <= LIMIT_LABEL_BYTES ? name->str : testbed_of(search->run));
}

/* A pull request's legs are its own affair. */
static bool leg_exists(const LegSearch *search, const char *name)
{
    return name &&
           db_scalar(
               search->db,
               "SELECT 1 FROM runs WHERE project_id = ?1 AND testbed = ?2 AND (branch_id + 0 = ?3 "
               "OR branch_id + 0 IN (SELECT id FROM branches WHERE project_id = ?1 AND name IN (?4, ?5))) LIMIT 1",
               search->project->id, name, search->place.branch, search->project->default_branch,
               search->run->git.target_branch);
}

/* The platform's leg, if it has one with any of the run's benchmarks. */
static unsigned find_leg(const LegSearch *search, const Platform *platform)
{
    static const unsigned choices[] = {ALL_PARTS, 1U << PLATFORM_RUNTIME, 1U << PLATFORM_SYSTEM};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        g_autofree char *name = leg_name(search, platform, choices[i]);
        if (leg_exists(search, name) && testbed_has_benchmarks(search->db, search->project->id, name, search->run))
            return choices[i];
    }
    return 0;
}

static void rival_clear(void *rival)
{
    platform_clear(&((Rival *)rival)->platform);
    g_free(((Rival *)rival)->testbed);
    g_free(((Rival *)rival)->commit);
}

/* Runs on the branch ?2, with ids below ?3, whose platform differs from ?4 and ?5. */
#define SELECT_RIVALS(branch, which)                                                                                   \
    "SELECT id, commit_hash, runtime, operating_system, testbed FROM runs WHERE project_id = ?1 AND " branch " = ?2 "  \
    "AND id + 0 < ?3 AND (runtime <> ?4 OR operating_system <> ?5) AND excluded IS NULL AND " which

static GArray *read_rivals(const LegSearch *search, const char *sql, const char *commit, int64_t after)
{
    GArray *rivals = g_array_new(false, false, sizeof(Rival));
    g_array_set_clear_func(rivals, rival_clear);
    char *const *parts = search->platform->parts;
    g_autoptr(Rows) rows = db_query(search->db, sql, search->project->id, search->place.branch, search->place.id,
                                    parts[PLATFORM_RUNTIME], parts[PLATFORM_SYSTEM], commit, after);
    while (rows_next(rows)) {
        Rival rival = {rows_int(rows, 0),
                       {{g_strdup(rows_text(rows, 2)), g_strdup(rows_text(rows, 3))}},
                       g_strdup(rows_text(rows, 4)),
                       g_strdup(rows_text(rows, 1))};
        g_array_append_val(rivals, rival);
    }
    return rivals;
}

/* The position of the newest earlier commit that a platform measured on a testbed and branch, or 0. */
static int64_t last_seen_on(const LegSearch *search, int64_t branch, const char *testbed, const Platform *platform,
                            unsigned parts)
{
    return db_scalar(search->db,
                     "SELECT position FROM runs WHERE project_id = ?1 AND branch_id = ?2 AND position < ?3 "
                     "AND id + 0 < ?4 AND testbed || '' = ?5 AND commit_hash <> ?6 AND (?7 IS NULL OR runtime = ?7) "
                     "AND (?8 IS NULL OR operating_system = ?8) ORDER BY position DESC LIMIT 1",
                     search->project->id, branch, search->place.position, search->place.id, testbed,
                     search->run->git.commit, parts & 1U << PLATFORM_RUNTIME ? platform->parts[PLATFORM_RUNTIME] : NULL,
                     parts & 1U << PLATFORM_SYSTEM ? platform->parts[PLATFORM_SYSTEM] : NULL);
}

/* The same on the run's branch if that is tracked, and else, or failing that, on the default branch. */
static int64_t last_seen(const LegSearch *search, const char *testbed, const Platform *platform, unsigned parts)
{
    int64_t own = search->is_tracked ? last_seen_on(search, search->place.branch, testbed, platform, parts) : 0;
    return own ? own
               : last_seen_on(search, branch_find(search->db, search->project->id, search->project->default_branch),
                              testbed, platform, parts);
}

/* Settles whether the run or a rival leaves the leg `leg`, called `testbed`. Returns the run's leg. */
static unsigned face_rival(const LegSearch *search, unsigned leg, const char *testbed, const Rival *rival)
{
    unsigned parts = platform_differences(search->platform, &rival->platform);
    unsigned rivals_leg = find_leg(search, &rival->platform);
    if (!(rivals_leg & parts & ~leg)) {
        int64_t own = last_seen(search, testbed, search->platform, parts);
        rivals_leg = leg | parts;
        int64_t theirs = last_seen(search, testbed, &rival->platform, parts);
        g_autofree char *ready = leg_name(search, &rival->platform, rivals_leg); /* as another shard has left it */
        if (own < theirs || (own == theirs && !leg_exists(search, ready)))
            return leg | parts;
    }
    g_autofree char *name = leg_name(search, &rival->platform, rivals_leg);
    if (name && search->may_move)
        run_move_to_testbed(search->db, search->project, rival->id, name);
    return leg;
}

/* Faces the stored rivals, on each leg that the run comes to. */
static unsigned face_stored(const LegSearch *search, unsigned leg)
{
    g_autoptr(GArray) rivals = read_rivals(search, SELECT_RIVALS("branch_id + 0", "commit_hash = ?6 AND id + 0 > ?7"),
                                           search->run->git.commit, 0);
    for (guint i = 0; i < rivals->len; i++) {
        const Rival *rival = &g_array_index(rivals, Rival, i);
        g_autofree char *testbed = leg_name(search, search->platform, leg);
        if (!g_str_equal(rival->testbed, testbed) ||
            !run_shares_benchmark(search->db, search->project->id, rival->id, search->run))
            continue;
        unsigned next = face_rival(search, leg, testbed, rival);
        if (next != leg)
            return face_stored(search, next);
    }
    return leg;
}

static bool is_comparable(const LegSearch *search, const Rival *rival)
{
    return testbed_is_within(rival->testbed, testbed_of(search->run)) &&
           run_shares_benchmark(search->db, search->project->id, rival->id, search->run);
}

static bool is_listed(const GArray *rivals, guint count, const Rival *rival)
{
    for (guint i = 0; i < count; i++) {
        const Rival *other = &g_array_index(rivals, Rival, i);
        if (g_str_equal(other->testbed, rival->testbed))
            return true;
    }
    return false;
}

/* The newest run of each line on which other platforms measured the run's benchmarks: at `commit`, or before the run
 * `before` at one of the last `commits` others. */
static GArray *recent_lines(const LegSearch *search, const char *commit, int64_t before, guint commits)
{
    GArray *lines = read_rivals(
        search,
        SELECT_RIVALS(
            "branch_id",
            "commit_hash || '' <> '' AND (commit_hash = ?6 OR id + 0 < ?7) ORDER BY position DESC LIMIT 1000"),
        commit, before);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < lines->len;) {
        const Rival *rival = &g_array_index(lines, Rival, i);
        if (testbed_is_within(rival->testbed, testbed_of(search->run)) && g_strcmp0(rival->commit, commit) != 0)
            g_hash_table_add(seen, g_strdup(rival->commit));
        if (g_hash_table_size(seen) > commits)
            g_array_set_size(lines, i);
        else if (is_listed(lines, i, rival) || !is_comparable(search, rival))
            g_array_remove_index(lines, i);
        else
            i++;
    }
    return lines;
}

/* The line of the nearest earlier version in those parts, or NULL. */
static const Rival *predecessor(const LegSearch *search, const GArray *lines, unsigned parts)
{
    const Rival *nearest = NULL;
    for (guint i = 0; i < lines->len; i++) {
        const Rival *line = &g_array_index(lines, Rival, i);
        if (platform_precedes(&line->platform, search->platform, parts) &&
            (!nearest || !platform_precedes(&line->platform, &nearest->platform, parts)))
            nearest = line;
    }
    return nearest;
}

/* The leg that a stored run is on; 0 also for a testbed that somebody named. */
static unsigned leg_of(const LegSearch *search, const Rival *rival)
{
    for (unsigned leg = 1; leg <= ALL_PARTS; leg++) {
        g_autofree char *name = leg_name(search, &rival->platform, leg);
        if (g_strcmp0(name, rival->testbed) == 0)
            return leg;
    }
    return 0;
}

/* Where there are legs, a platform that is new to `leg` stays on it only if the nearest earlier version is there. */
static unsigned place_newcomer(const LegSearch *search, unsigned leg)
{
    LegSearch on_line = *search;
    if (!search->is_tracked || !search->place.branch)
        on_line.place.branch = branch_find(search->db, search->project->id, search->project->default_branch);
    g_autofree char *testbed = leg_name(search, search->platform, leg);
    char *const *own = search->platform->parts;
    if (db_scalar(search->db,
                  "SELECT 1 FROM runs WHERE project_id = ?1 AND testbed = ?2 AND branch_id + 0 = ?3 AND id + 0 < ?4 "
                  "AND (?5 IS NULL OR runtime = ?5) AND (?6 IS NULL OR operating_system = ?6) ORDER BY id DESC LIMIT 1",
                  search->project->id, testbed, on_line.place.branch, search->place.id, own[PLATFORM_RUNTIME],
                  own[PLATFORM_SYSTEM]))
        return leg;
    g_autoptr(GArray) lines = recent_lines(&on_line, search->run->git.commit, INT64_MAX, RECENT_COMMITS);
    unsigned parts = 0, taken = 0;
    for (guint i = 0; i < lines->len; i++) {
        const Rival *line = &g_array_index(lines, Rival, i);
        unsigned differences = platform_differences(search->platform, &line->platform);
        parts |= leg_of(search, line);
        taken |= g_str_equal(line->testbed, testbed) ? differences : 0;
    }
    const Rival *nearest = predecessor(search, lines, parts);
    return nearest && g_str_equal(nearest->testbed, testbed) ? leg : leg | (parts & taken);
}

/* The first run of the leg, if the run's commit is the one that may show the leg to be an upgrade; else 0. Commits
 * that the branch had when the leg began show nothing. */
static int64_t first_of_new_leg(const LegSearch *search, const char *leg, char **first_commit)
{
    g_autoptr(Rows) rows = db_query(search->db,
                                    "SELECT id, commit_hash FROM runs WHERE project_id = ?1 AND testbed = ?2 "
                                    "AND branch_id + 0 = ?3 AND commit_hash <> ?4 ORDER BY id LIMIT 1",
                                    search->project->id, leg, search->place.branch, search->run->git.commit);
    if (!rows_next(rows))
        return 0;
    int64_t first = rows_int(rows, 0);
    text_set(first_commit, rows_text(rows, 1));
    g_clear_pointer(&rows, rows_free);
    int64_t commits = db_scalar(
        search->db,
        "SELECT count(*) FROM (SELECT DISTINCT commit_hash FROM runs r WHERE project_id = ?1 AND testbed = ?2 "
        "AND branch_id + 0 = ?3 AND commit_hash <> ?4 AND NOT EXISTS (SELECT 1 FROM runs o WHERE o.project_id = ?1 "
        "AND o.commit_hash = r.commit_hash AND o.branch_id + 0 = ?3 AND o.id + 0 <= ?5) LIMIT ?6) later",
        search->project->id, leg, search->place.branch, search->run->git.commit, first, (int64_t)COMMITS_ALONE);
    return commits == COMMITS_ALONE - 1 ? first : 0;
}

/* Moves the runs of this branch and of untracked ones. With `whole`, moves none unless those are all. */
static void move_line(const LegSearch *search, const char *from, const char *to, bool whole)
{
    g_autoptr(GPtrArray) runs =
        runs_list(search->db, search->project->id, &(RunFilter){.testbed = from, .limit = INT64_MAX});
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    for (guint i = runs->len; i-- > 0;) {
        const RunRow *row = runs->pdata[i];
        if (row->place.branch == search->place.branch || !project_tracks(search->project, row->branch))
            g_array_append_val(ids, row->place.id);
    }
    for (guint i = 0; i < ids->len && (!whole || ids->len == runs->len); i++)
        run_move_to_testbed(search->db, search->project, IDS(ids)[i], to);
}

/* Joins a new leg and the line that it follows, if that has stopped. Returns the run's leg. */
static unsigned join_upgrade(const LegSearch *search, unsigned leg)
{
    g_autofree char *name = leg_name(search, search->platform, leg), *first_commit = NULL;
    int64_t first = first_of_new_leg(search, name, &first_commit);
    if (!first)
        return leg;
    g_autoptr(GArray) lines = recent_lines(search, first_commit, first, 1);
    const Rival *old = lines->len == 1 ? &g_array_index(lines, Rival, 0) : predecessor(search, lines, ALL_PARTS);
    if (!old || g_str_equal(old->testbed, name))
        return leg;
    g_autoptr(GArray) since =
        read_rivals(search, SELECT_RIVALS("branch_id + 0", "commit_hash <> ?6 AND id > ?7"), first_commit, first);
    for (guint i = 0; i < since->len; i++) {
        const Rival *rival = &g_array_index(since, Rival, i);
        if (g_str_equal(rival->testbed, old->testbed) && is_comparable(search, rival))
            return leg;
    }
    unsigned old_leg = leg_of(search, old);
    g_autofree char *same = leg_name(search, search->platform, old_leg);
    if (g_strcmp0(same, old->testbed) == 0) {
        move_line(search, name, same, false);
        return old_leg;
    }
    if (old_leg) /* its name would not fit the new platform */
        move_line(search, old->testbed, name, true);
    return leg;
}

/* One query that settles the usual post: no run is on a leg that the platform could have, none is a rival, and the
 * testbed's last run had this platform. */
static bool may_be_in_matrix(const LegSearch *search)
{
    const Platform *platform = search->platform;
    if (!platform->parts[PLATFORM_RUNTIME] && !platform->parts[PLATFORM_SYSTEM])
        return false;
    g_autofree char *both = leg_name(search, platform, ALL_PARTS);
    g_autofree char *by_runtime = leg_name(search, platform, 1U << PLATFORM_RUNTIME);
    g_autofree char *by_system = leg_name(search, platform, 1U << PLATFORM_SYSTEM);
    return db_scalar(search->db,
                     "SELECT 1 FROM runs WHERE project_id = ?1 AND testbed IN (?2, ?3, ?4) UNION ALL "
                     "SELECT 1 FROM runs WHERE project_id = ?1 AND commit_hash = ?5 "
                     "AND (runtime <> ?6 OR operating_system <> ?7) UNION ALL "
                     "SELECT 1 FROM (SELECT runtime, operating_system FROM runs WHERE project_id = ?1 AND testbed = ?8 "
                     "ORDER BY id DESC LIMIT 1) newest WHERE runtime <> ?6 OR operating_system <> ?7 LIMIT 1",
                     search->project->id, both, by_runtime, by_system, search->run->git.commit,
                     platform->parts[PLATFORM_RUNTIME], platform->parts[PLATFORM_SYSTEM], testbed_of(search->run));
}

static unsigned choose_leg(const LegSearch *search)
{
    if (!may_be_in_matrix(search))
        return 0;
    unsigned leg = place_newcomer(search, find_leg(search, search->platform));
    if (!search->run->git.commit)
        return leg;
    if (leg && search->may_move && search->is_tracked)
        leg = join_upgrade(search, leg);
    return face_stored(search, leg);
}

char *matrix_take_run(Db *db, const Project *project, const Run *run, const Platform *platform, const RunPlace *place,
                      bool is_tracked)
{
    LegSearch search = {db, project, run, platform, *place, is_tracked, .may_move = true};
    search.place.id = place->id ? place->id : INT64_MAX;
    unsigned leg = choose_leg(&search);
    return leg ? leg_name(&search, platform, leg) : NULL;
}

/* One of the runs of a request. */
typedef struct {
    LegSearch search;
    Platform platform;
    unsigned leg;
} Entrant;

static void entrant_free(void *entrant)
{
    platform_clear(&((Entrant *)entrant)->platform);
    g_free(entrant);
}

static Entrant *entrant_new(Db *db, const Project *project, const Run *run)
{
    g_autoptr(cJSON) surroundings = run_surroundings(run);
    g_autofree char *history = project_history_name(project, run);
    RunPlace place = {project->id, INT64_MAX, branch_find(db, project->id, history), INT64_MAX,
                      run->time ? run->time : g_get_real_time() / 1000};
    Entrant *entrant = g_new(Entrant, 1);
    *entrant = (Entrant){{db, project, run, &entrant->platform, place, project_tracks(project, history)},
                         platform_of(surroundings)};
    entrant->leg = choose_leg(&entrant->search);
    return entrant;
}

/* Parts two runs of one request that would share a series. */
static void face_entrant(Entrant *earlier, Entrant *later)
{
    unsigned parts = platform_differences(&earlier->platform, &later->platform);
    if (!parts || earlier->leg != later->leg)
        return;
    g_autofree char *testbed = leg_name(&earlier->search, &earlier->platform, earlier->leg);
    g_autofree char *other = leg_name(&later->search, &later->platform, later->leg);
    if (!g_str_equal(testbed, other) || !runs_share_benchmark(earlier->search.run, later->search.run))
        return;
    bool later_stays = last_seen(&later->search, testbed, &later->platform, parts) >
                       last_seen(&earlier->search, testbed, &earlier->platform, parts);
    (later_stays ? earlier : later)->leg |= parts;
}

void matrix_name_legs(Db *db, const Project *project, const GPtrArray *runs)
{
    g_autoptr(GPtrArray) entrants = g_ptr_array_new_with_free_func(entrant_free);
    for (guint i = 0; i < runs->len; i++) {
        g_ptr_array_add(entrants, entrant_new(db, project, runs->pdata[i]));
        for (guint j = i > MOST_ENTRANTS ? i - MOST_ENTRANTS : 0; j < i; j++)
            face_entrant(entrants->pdata[j], entrants->pdata[i]);
    }
    for (guint i = 0; i < runs->len; i++) {
        const Entrant *entrant = entrants->pdata[i];
        g_autofree char *name = entrant->leg ? leg_name(&entrant->search, &entrant->platform, entrant->leg) : NULL;
        if (name)
            text_set(&((Run *)runs->pdata[i])->testbed, name);
    }
}

static void note_platform(Db *db, int64_t project, int64_t id)
{
    g_autoptr(RunRow) row = run_row_load(db, project, id);
    g_autoptr(Run) header = row ? run_row_header(db, row) : NULL;
    g_autoptr(cJSON) surroundings = header ? run_surroundings(header) : NULL;
    g_auto(Platform) platform = platform_of(surroundings);
    if (platform.parts[PLATFORM_RUNTIME] || platform.parts[PLATFORM_SYSTEM])
        db_exec(db, "UPDATE runs SET runtime = ?3, operating_system = ?4 WHERE project_id = ?1 AND id = ?2", project,
                id, platform.parts[PLATFORM_RUNTIME], platform.parts[PLATFORM_SYSTEM]);
}

static void take_stored_run(Db *db, const Project *project, int64_t id)
{
    g_autoptr(StoredRun) stored = run_load_summaries(db, project->id, id);
    if (!stored)
        return;
    g_autoptr(cJSON) surroundings = run_surroundings(stored->run);
    g_auto(Platform) platform = platform_of(surroundings);
    g_autofree char *leg = matrix_take_run(db, project, stored->run, &platform, &stored->row->place,
                                           project_tracks(project, stored->row->branch));
    if (leg)
        run_move_to_testbed(db, project, id, leg);
}

void matrix_review(Db *db, const Project *project)
{
    g_autoptr(GArray) ids =
        rows_to_ids(db_query(db, "SELECT id FROM runs WHERE project_id = ?1 ORDER BY id", project->id));
    for (guint i = 0; i < ids->len; i++)
        note_platform(db, project->id, IDS(ids)[i]);
    int64_t first = db_scalar(db,
                              "SELECT min(id) FROM (SELECT min(id) AS id FROM runs WHERE project_id = ?1 "
                              "AND commit_hash IS NOT NULL GROUP BY commit_hash, branch_id, testbed "
                              "HAVING count(DISTINCT runtime) > 1 OR count(DISTINCT operating_system) > 1) mixed",
                              project->id);
    for (guint i = 0; first && i < ids->len; i++)
        if (IDS(ids)[i] >= first)
            take_stored_run(db, project, IDS(ids)[i]);
}
