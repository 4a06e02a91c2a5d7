/* Loads a suite of any kind. */
#include "measure/suite/suite.h"
#include "core/base/limits.h"
#include "core/json/fields.h"
#include "core/model/run.h"
#include "measure/host/refusal.h"
#include "measure/suite/ini.h"
#include "measure/worker.h"
#include "process/environment.h"
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#define HASH_DIGITS 16

static Suite *suite_new(SuiteKind kind, const SuiteSource *source)
{
    Suite *suite = g_new(Suite, 1);
    *suite = (Suite){.kind = kind,
                     .launcher = g_strdup(source->launcher),
                     .directory = g_strdup(source->directory),
                     .variables = g_strdupv((char **)source->variables),
                     .cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_free)};
    return suite;
}

Suite *suite_of_command(Case *one, const SuiteSource *source)
{
    Suite *suite = suite_new(SUITE_LONE_COMMAND, source);
    g_ptr_array_add(suite->cases, one);
    return suite;
}

void suite_free(Suite *suite)
{
    g_free(suite->path);
    g_free(suite->name);
    g_free(suite->version);
    g_free(suite->launcher);
    g_free(suite->directory);
    g_strfreev(suite->argv);
    g_strfreev(suite->variables);
    g_strfreev(suite->sources);
    cJSON_Delete(suite->sets);
    g_ptr_array_unref(suite->cases);
    g_free(suite);
}

bool suite_threads_are_a_parameter(const Suite *suite, const Case *one)
{
    return suite->kind != SUITE_LONE_COMMAND && json_get_number(one->params, "threads") >= 1;
}

int suite_threads(const Suite *suite, const Case *one)
{
    if (suite_threads_are_a_parameter(suite, one))
        return (int)json_get_number(one->params, "threads");
    return one->threads ? one->threads : suite->threads;
}

cJSON *suite_params(const Suite *suite, const Case *one)
{
    cJSON *params = json_copy(one->params);
    int threads = suite_threads(suite, one);
    if (threads > (suite->kind == SUITE_LONE_COMMAND ? 0 : 1))
        json_set_number(&params, "threads", threads);
    if (one->rate > 0)
        json_set_number(&params, "rate", one->rate);
    if (one->concurrency > 1)
        json_set_number(&params, "concurrency", one->concurrency);
    json_sort(params);
    return params;
}

char *suite_label(const Suite *suite, const Case *one)
{
    g_autoptr(cJSON) params = suite_params(suite, one);
    return benchmark_label(one->id, params, NULL);
}

static bool find_kind(Suite *suite, GError **error)
{
    char start[4] = {0};
    FILE *file = fopen(suite->path, "re");
    bool readable = file && (fread(start, 1, sizeof start, file) || !ferror(file));
    int cause = errno;
    if (file)
        fclose(file);
    if (!readable)
        return fail(error, ERROR_NOT_FOUND, "cannot read it: %s", g_strerror(cause));
    if (g_str_has_suffix(suite->path, ".py"))
        suite->kind = SUITE_PYTHON;
    else if (memcmp(start, "\177ELF", 4) == 0 || (memcmp(start, "#!", 2) == 0 && access(suite->path, X_OK) == 0))
        suite->kind = SUITE_PROGRAM;
    else if (g_pattern_match_simple("*.c", suite->path) || g_pattern_match_simple("*.cpp", suite->path))
        return fail(error, ERROR_INVALID, "build it with -ltailmark -lm first, and name the program");
    return true;
}

/* Adds the words of a program's path or of a command line. A path is relative to where the user typed it. */
static bool add_words(GStrvBuilder *argv, const char *line, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (g_file_test(line, G_FILE_TEST_EXISTS))
        words = g_strdupv((char *[]){(char *)line, NULL});
    else if (!command_split(line, &words, error))
        return false;
    bool is_here = strchr(words[0], '/') && g_file_test(words[0], G_FILE_TEST_EXISTS);
    g_autofree char *program = is_here ? g_canonicalize_filename(words[0], NULL) : g_strdup(words[0]);
    g_strv_builder_add(argv, program);
    g_strv_builder_addv(argv, (const char **)words + 1);
    return true;
}

static bool find_argv(Suite *suite, const SuiteSource *source, GError **error)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    if (source->launcher && !add_words(argv, source->launcher, error))
        return false;
    if (suite->kind == SUITE_PYTHON) {
        g_autofree char *script = worker_find_part("python/tailmark_worker.py", error);
        if (!script || !add_words(argv, source->python ? source->python : "python3", error))
            return false;
        g_strv_builder_add(argv, script);
    } else if (source->python) {
        return fail(error, ERROR_INVALID, "--python is for a suite whose name ends in .py");
    }
    if (suite->kind != SUITE_COMMANDS)
        g_strv_builder_add(argv, suite->path);
    suite->argv = g_strv_builder_end(argv);
    return true;
}

static cJSON *ask_for_list(const Suite *suite, const Plan *plan, GError **error)
{
    g_auto(GStrv) environment =
        environment_with_threads(environment_with(environment_for_child(), suite->variables), 1);
    WorkerOptions options = {.argv = suite->argv,
                             .environment = environment,
                             .directory = suite->directory,
                             .plan = plan,
                             .timeout = plan->timeout > 0 ? MAX(plan->timeout, 60e9) : 0};
    g_autoptr(Worker) worker = worker_start(&options, error);
    g_autoptr(cJSON) list = worker ? worker_ask(worker, "list", error) : NULL;
    if (!list) {
        g_prefix_error(error, "cannot list its cases: ");
        return NULL;
    }
    if (refusal_applies(plan) && !refusal_check(plan, refusal_cause_in_worker(list), error))
        return NULL;
    cJSON_Delete(field_take(list, "pid"));
    cJSON_Delete(field_take(list, "instrumented"));
    return g_steal_pointer(&list);
}

static bool read_cases(Suite *suite, cJSON *declarations, GError **error)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON *declaration;
    cJSON_ArrayForEach (declaration, declarations) {
        if (!cases_add(suite->cases, declaration, error))
            return false;
        const Case *added = suite->cases->pdata[suite->cases->len - 1];
        if (!g_hash_table_add(ids, added->id))
            return fail(error, ERROR_INVALID, "two cases have the ID '%s'", added->id);
        if (suite->kind == SUITE_COMMANDS && !added->command)
            return fail(error, ERROR_INVALID, "case '%s' has no command", added->id);
    }
    return suite->cases->len > 0 || fail(error, ERROR_INVALID, "it has no cases");
}

static bool read_list(Suite *suite, cJSON *list, GError **error)
{
    g_autoptr(cJSON) declarations = field_take(list, "cases");
    suite->threads = 1;
    return field_name(list, "name", LIMIT_LABEL_BYTES, &suite->name, error) &&
           field_label(list, "version", LIMIT_LABEL_BYTES, &suite->version, error) &&
           field_list(list, "sources", &suite->sources, error) &&
           field_pairs(list, "sets", PAIRS_TEXT, &suite->sets, error) &&
           field_count(list, "threads", 1, MOST_THREADS, &suite->threads, error) && fields_all_read(list, error) &&
           read_cases(suite, declarations, error);
}

static bool load(Suite *suite, const SuiteSource *source, const Plan *plan, GError **error)
{
    if (!find_kind(suite, error) || !find_argv(suite, source, error))
        return false;
    if (suite->kind == SUITE_COMMANDS) {
        g_free(suite->directory);
        suite->directory = g_path_get_dirname(suite->path);
    }
    g_autoptr(cJSON) list =
        suite->kind == SUITE_COMMANDS ? suite_ini_read(suite->path, error) : ask_for_list(suite, plan, error);
    if (!list || !read_list(suite, list, error))
        return false;
    if (!suite->name) {
        suite->name = g_filename_display_basename(suite->path);
        suite->name[1 + strcspn(suite->name + 1, ".")] = '\0';
    }
    return true;
}

Suite *suite_load(const SuiteSource *source, const Plan *plan, GError **error)
{
    g_autoptr(Suite) suite = suite_new(SUITE_COMMANDS, source);
    g_autofree char *base = g_canonicalize_filename(source->directory ? source->directory : ".", NULL);
    suite->path = g_canonicalize_filename(source->path, base);
    if (load(suite, source, plan, error))
        return g_steal_pointer(&suite);
    g_prefix_error(error, "%s: ", source->path);
    return NULL;
}

static bool hash_file(GChecksum *hash, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file)
        return false;
    guint64 length = GUINT64_TO_LE(g_mapped_file_get_length(file));
    g_checksum_update(hash, (const guchar *)&length, sizeof length);
    g_checksum_update(hash, (const guchar *)g_mapped_file_get_contents(file), (gssize)g_mapped_file_get_length(file));
    return true;
}

static bool hash_matches(GChecksum *hash, const char *folder, const char *pattern)
{
    g_autofree char *path = g_canonicalize_filename(pattern, folder);
    if (hash_file(hash, path))
        return true;
    glob_t found = {0};
    bool any = false;
    glob(path, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        any |= hash_file(hash, found.gl_pathv[i]);
    globfree(&found);
    return any;
}

/* A compiler names a source as its build did, so the search goes up from the suite's folder. */
static bool hash_source(GChecksum *hash, const Suite *suite, const char *pattern)
{
    g_autofree char *folder = g_path_get_dirname(suite->path);
    while (!hash_matches(hash, folder, pattern)) {
        char *slash = strrchr(folder, '/');
        if (suite->kind != SUITE_PROGRAM)
            return false;
        if (slash == folder) {
            g_autofree char *here = g_canonicalize_filename(suite->directory ? suite->directory : ".", NULL);
            return hash_matches(hash, here, pattern);
        }
        *slash = '\0';
    }
    return true;
}

char *suite_hash(const Suite *suite, GError **error)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    bool is_source = suite->kind == SUITE_COMMANDS || suite->kind == SUITE_PYTHON;
    if (is_source ? !hash_file(hash, suite->path) : !suite->sources)
        return NULL;
    for (char **source = suite->sources; source && *source; source++)
        if (!hash_source(hash, suite, *source)) {
            (void)fail(error, ERROR_NOT_FOUND, "cannot find the suite's source '%s'", *source);
            return NULL;
        }
    return g_strndup(g_checksum_get_string(hash), HASH_DIGITS);
}
