/* Series: which results belong on one line of a chart. */
#pragma once
#include "base/record.h"
#include "core/model/run.h"
#include "store/history/projects.h"

/* One allocation, freed with g_free. */
typedef struct {
    int64_t id;
    const char *benchmark, *metric, *unit, *testbed;
    const char *params, *tags;                /* as JSON */
    const char *version, *group, *cpu, *arch; /* may be NULL */
    int cores;
    Better better;
    bool archived;
} Series;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, g_free)

/* For queries of other tables that join `series s`: its columns, and their reader. */
#define SERIES_COLUMNS                                                                                                 \
    "s.id, s.benchmark, s.metric, s.unit, s.testbed, s.params, s.tags, s.version, s.group_name, s.cpu, s.arch, "       \
    "s.cores, s.higher_is_better, s.archived"
Series *series_from_row(Rows *rows, int first_column);

/* NULL when there is none. The id of a merged series leads to the one that took it over. */
Series *series_load(Db *db, int64_t project, int64_t id);
/* The same for many at once: a table from (int64_t *) each id that was found to its Series. */
GHashTable *series_load_many(Db *db, int64_t project, const int64_t *ids, size_t count);

/* NULL fields do not filter. */
typedef struct {
    const char *benchmark; /* exact, or an old name of it */
    const char *search;    /* part of the name, in any letter case */
    const char *group, *testbed, *metric;
    bool with_archived;
    int64_t after; /* an id */
    int64_t limit;
} SeriesFilter;

/* In the order of their ids. */
GPtrArray *series_list(Db *db, int64_t project, const SeriesFilter *filter);

/* The name that a benchmark goes by now. The caller frees it. */
char *benchmark_resolve(Db *db, int64_t project, const char *name);

/* The series that a run's result would land in, or 0. */
int64_t series_find(Db *db, int64_t project, const Run *run, const Result *result);

/* Fills `ids` with the series of each of a run's results, creating what is new. Returns the id of the first new
 * one, or 0. A run that `is_restored` from an export neither revives nor relabels a series. The project is locked. */
int64_t series_resolve(Db *db, const Project *project, const Run *run, bool is_restored, int64_t *ids);

/* Gives a result that was read from a chunk the names of its series. */
void series_name_result(const Series *series, Result *result);

/* The series as people read it, as benchmark_label gives it. The caller frees it. */
char *series_label(const Series *series);

/* How much a reply says of a series. */
typedef enum {
    SERIES_NAME,  /* what names it, in a reply about something else, with its id as "series" */
    SERIES_ROW,   /* that, its version and its CPU, for a row of the table */
    SERIES_WHOLE, /* all, with its id as "id" */
} SeriesForm;

/* Appends the series' fields, but for the object `hardware`, which only series_encode adds. */
void series_fields(Record *record, const Series *series, SeriesForm form);
/* Writes SERIES_NAME into an object that the caller has opened; and SERIES_WHOLE as an object of its own. */
void series_name_members(JsonWriter *out, const Series *series);
void series_encode(JsonWriter *out, const char *key, const Series *series);
