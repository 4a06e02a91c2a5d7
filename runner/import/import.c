/* Takes a path through its files, and hands the text of each to the table of formats. */
#include "import/import.h"
#include "core/base/text.h"
#include "import/formats.h"
#include "import/reader/internal.h"
#include "import/reader/stream.h"
#include <sys/stat.h>

#define FILE_CLOCK_STEP_US 10000 /* the kernel dates files by its tick, which is at most this long */

typedef enum { FILE_READ, FILE_UNKNOWN, FILE_EMPTY } FileOutcome;

/* Sets Run.writing, so that equal figures from a rewritten file are new runs. The file's runs, from `first` on, get
 * consecutive numbers. A run that is still open spans several files, and gets the sum of theirs. */
static void mark_writing(Import *import, guint first, uint64_t writing)
{
    for (guint i = first; i < import->runs->len; i++) {
        Run *run = import->runs->pdata[i];
        if (!run->writing)
            run->writing = writing++;
    }
    if (import->run)
        import->run->writing += writing;
}

/* `text` is the whole of a file, or the first piece of import->stream. Frees *owned once the text has been read. */
static FileOutcome read_text(Import *import, const char *text, size_t length, char **owned, uint64_t writing)
{
    guint first = import->runs->len;
    size_t measured = import->measured;
    import->expanded = 0;
    g_clear_pointer(&import->first_left_out, g_free);
    const char *start = skip_blanks(text);
    if (start == text + length)
        return FILE_EMPTY;
    g_snprintf(import->opening, sizeof import->opening, "%.*s", (int)sizeof import->opening - 1, start);
    if (!formats_read(import, text, length))
        return FILE_UNKNOWN;
    g_clear_pointer(owned, g_free);
    import->line = 0;
    if (import->format && !import->format->is_scattered)
        import_finish_run(import);
    if (import->measured == measured || (import->runs->len == first && !import->run))
        return FILE_EMPTY;
    mark_writing(import, first, writing);
    return FILE_READ;
}

/* Takes over `bytes`, which is NULL if reading them failed. */
static FileOutcome read_bytes(Import *import, char *bytes, size_t length, uint64_t writing)
{
    g_autofree char *text = source_decode(import, bytes, &length);
    return text ? read_text(import, text, length, &text, writing) : FILE_READ;
}

static FileOutcome read_file(Import *import, const char *path)
{
    g_autoptr(Stream) stream = stream_open(import, path);
    if (!stream)
        return FILE_READ;
    const char *piece = stream_first_piece(stream);
    if (piece && format_of_log(import->options, piece)) {
        import->stream = stream;
        FileOutcome outcome = read_text(import, piece, strlen(piece), &(char *){NULL}, source_writing(path));
        import->stream = NULL;
        return outcome;
    }
    size_t length;
    char *bytes = stream_read_whole(stream, &length);
    return read_bytes(import, bytes, length, source_writing(path));
}

static void require_read(Import *import, FileOutcome outcome)
{
    if (outcome == FILE_UNKNOWN && import->options->format)
        import_fail(import, "this is not a file of the format '%s'", import->options->format);
    else if (outcome == FILE_UNKNOWN)
        import_fail(import,
                    "this is no results file of a known format ('tailmark convert --help' lists them); it begins: %s",
                    import->opening);
    else if (outcome == FILE_EMPTY && import->first_left_out)
        import_fail(import, "no measurement is left in the file (%s)", import->first_left_out);
    else if (outcome == FILE_EMPTY && import->first_forgiven)
        import_fail(import, "no measurement is left in the file (%s)", import->first_forgiven);
    else if (outcome == FILE_EMPTY)
        import_fail(import, "there is no measurement in the file");
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Criterion keeps older runs beside "new", and raw.csv and others beside the one file that is read. */
static const char *only_file_wanted(const char *folder, bool is_top)
{
    g_autofree char *samples = g_build_filename(folder, "sample.json", NULL);
    g_autofree char *names = g_build_filename(folder, "benchmark.json", NULL);
    if (!g_file_test(samples, G_FILE_TEST_EXISTS) || !g_file_test(names, G_FILE_TEST_EXISTS))
        return NULL;
    return is_top || g_str_has_suffix(folder, "/new") ? "sample.json" : "";
}

/* In nanoseconds. Unlike the time of modification, no copy can set it back. */
static int64_t change_time(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ctim.tv_sec * INT64_C(1000000000) + status.st_ctim.tv_nsec : 0;
}

static bool is_fresh_file(const Import *import, const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && change_time(path) > import->options->written_after;
}

/* Links to folders are not followed, since they can form a loop. */
static void list_files(Import *import, const char *folder, bool is_top, GPtrArray *paths)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &error);
    if (!listing) {
        import_fail(import, "%s", error->message);
        return;
    }
    const char *only = only_file_wanted(folder, is_top);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (!g_str_equal(name, ".git") && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
                list_files(import, path, false, paths);
        } else if (name[0] != '.' && (!only || g_str_equal(name, only)) && is_fresh_file(import, path)) {
            g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
}

ImportOptions import_only_newer(const char *path, const ImportOptions *options)
{
    ImportOptions newer = *options;
    Import listing = {.options = options, .path = path};
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    list_files(&listing, path, true, paths);
    g_clear_error(&listing.error);
    for (guint i = 0; i < paths->len; i++) {
        int64_t changed = change_time(paths->pdata[i]);
        newer.written_after = MAX(newer.written_after, changed);
    }
    if (paths->len)
        g_usleep(FILE_CLOCK_STEP_US);
    return newer;
}

/* Tools keep indexes and reports among their results, so files of no known format are passed over. */
static void read_folder(Import *import, const char *folder)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    list_files(import, folder, true, paths);
    g_ptr_array_sort(paths, compare_paths);
    const char *first_unknown = NULL;
    size_t unknown = 0;
    bool has_results = false;
    for (guint i = 0; i < paths->len && !import->error; i++) {
        import->path = paths->pdata[i];
        FileOutcome outcome = read_file(import, import->path);
        if (outcome == FILE_EMPTY && !import->error)
            import_note(import, "passed over, since there is no measurement in it");
        has_results |= outcome == FILE_READ;
        if (outcome == FILE_UNKNOWN && unknown++ == 0)
            first_unknown = import->path;
    }
    import->path = folder;
    import->line = 0;
    if (unknown)
        import_note(import, "files passed over as not being results: %zu, such as %s", unknown, first_unknown);
    if (!has_results)
        import_fail(import, "there is no %sfile with a measurement in the folder",
                    import->options->written_after ? "newly written " : "");
}

static bool check_options(const ImportOptions *options, GError **error)
{
    if (options->format && !format_named(options->format)) {
        g_autofree char *names = import_format_names();
        return fail(error, ERROR_INVALID, "--format: '%s' is not one of %s", options->format, names);
    }
    if (options->better && !g_str_equal(options->better, "lower") && !g_str_equal(options->better, "higher"))
        return fail(error, ERROR_INVALID, "--better: '%s' is neither lower nor higher", options->better);
    return true;
}

static Import import_begin(const char *path, const ImportOptions *options, GPtrArray *notes)
{
    return (Import){
        .options = options,
        .path = path,
        .runs = run_list_new(),
        .notes = notes,
        .entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free),
        .entries_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .key = g_string_new(NULL),
        .scales = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)scale_free),
        .side_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete),
    };
}

/* Results of several commits are a history, which is written again as it grows: its old runs stay the same runs. */
static bool is_history(const GPtrArray *runs)
{
    Run *const *all = (Run *const *)runs->pdata;
    for (guint i = 1; i < runs->len; i++)
        if (g_strcmp0(all[i]->git.commit, all[0]->git.commit) != 0)
            return true;
    return false;
}

static bool import_end(Import *import, GPtrArray *runs, GError **error)
{
    import_finish_run(import);
    bool ok = !import->error;
    if (ok && import->forgiven)
        import_note(import, "rows left out as unusable: %zu, such as %s", import->forgiven, import->first_forgiven);
    if (ok) {
        for (guint i = is_history(import->runs) ? import->runs->len : 0; i-- > 0;)
            ((Run *)import->runs->pdata[i])->writing = 0;
        g_ptr_array_extend_and_steal(runs, import->runs);
    } else {
        g_propagate_error(error, import->error);
        g_ptr_array_unref(import->runs);
    }
    g_ptr_array_unref(import->entries);
    g_hash_table_unref(import->entries_by_key);
    g_hash_table_unref(import->scales);
    g_hash_table_unref(import->side_files);
    g_string_free(import->key, true);
    g_free(import->first_left_out);
    g_free(import->first_forgiven);
    return ok;
}

bool import_path(const char *path, const ImportOptions *options, GPtrArray *runs, GPtrArray *notes, GError **error)
{
    if (!check_options(options, error))
        return false;
    bool is_stdin = g_str_equal(path, "-");
    Import import = import_begin(is_stdin ? "stdin" : path, options, notes);
    import.on_disk = !is_stdin;
    if (import.on_disk && g_file_test(path, G_FILE_TEST_IS_DIR))
        read_folder(&import, path);
    else
        require_read(&import, read_file(&import, path));
    return import_end(&import, runs, error);
}

bool import_bytes(const char *name, const void *bytes, size_t length, const ImportOptions *options, GPtrArray *runs,
                  GPtrArray *notes, GError **error)
{
    if (!check_options(options, error))
        return false;
    Import import = import_begin(name, options, notes);
    char *copy = g_string_free(g_string_new_len(bytes, (gssize)length), false);
    require_read(&import, read_bytes(&import, copy, length, source_writing(NULL)));
    return import_end(&import, runs, error);
}
