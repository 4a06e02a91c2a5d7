/* The CLI's side of profile/sampler_files.h. */
#include "profile/recorder.h"
#include "process/environment.h"
#include "process/files.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

struct Recorder {
    Measurement measurement;
    Session *session;
    char *folder;
    SamplerControl *control;
    GArray *durations;
    Causes causes;
};

bool recorder_check_system(GError **error)
{
    g_autofree char *program = worker_find_part(SAMPLER_PROGRAM, error), *said = NULL;
    g_auto(GStrv) environment = environment_for_child();
    int status;
    signal(SIGCHLD, SIG_DFL); /* an ignored one would lose the status */
    if (!program || !g_spawn_sync(NULL, (char *[]){program, SAMPLER_PROBE, NULL}, environment, 0, NULL, NULL, NULL,
                                  &said, &status, error))
        return false;
    if (status == 0)
        return true;
    if (WIFSIGNALED(status))
        return fail(error, ERROR_FORBIDDEN, "the sampler was killed (%s): allow ptrace in the seccomp profile",
                    g_strsignal(WTERMSIG(status)));
    bool is_loaded = WEXITSTATUS(status) != 127;
    return fail(error, ERROR_FORBIDDEN, "%s%s", g_strchomp(said),
                is_loaded ? "" : ". Install libdw1 (elfutils-libs on Fedora)");
}

static bool map_control(Recorder *recorder, GError **error)
{
    g_autofree char *path = g_build_filename(recorder->folder, SAMPLER_CONTROL_FILE, NULL);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0 && (errno = posix_fallocate(file, 0, sizeof(SamplerControl))) == 0)
        recorder->control = mmap(NULL, sizeof(SamplerControl), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    bool mapped =
        recorder->control != MAP_FAILED || fail(error, ERROR_INTERNAL, "cannot make %s: %s", path, g_strerror(errno));
    if (file >= 0)
        close(file);
    return mapped;
}

Recorder *recorder_start(const Measurement *measurement, GError **error)
{
    g_autoptr(Recorder) recorder = g_new(Recorder, 1);
    *recorder = (Recorder){*measurement, .control = MAP_FAILED, .durations = g_array_new(FALSE, FALSE, sizeof(double))};
    recorder->measurement.starts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree char *program = worker_find_part(SAMPLER_PROGRAM, error);
    if (!program || !(recorder->folder = g_dir_make_tmp("tailmark-XXXXXX", error)) || !map_control(recorder, error))
        return NULL;
    recorder->control->of_commands = suite_runs_commands(measurement->suite);
    recorder->measurement.sampler = g_strdupv((char *[]){program, recorder->folder, NULL});
    recorder->session = session_start(&recorder->measurement, error);
    return recorder->session ? g_steal_pointer(&recorder) : NULL;
}

bool recorder_call(Recorder *recorder, int discarded, int count, GError **error)
{
    recorder->control->operation = session_operation(recorder->session);
    recorder->control->worker = session_pid(recorder->session);
    bool called =
        session_time(recorder->session, discarded, count, ANY_CPU, recorder->durations, &recorder->causes, error);
    recorder->control->worker = 0;
    return called && (recorder->measurement.starts->len == recorder->durations->len ||
                      fail(error, ERROR_INVALID,
                           "the suite does not say when its calls began: link it with this version's libtailmark, "
                           "and use no launcher that empties its environment"));
}

/* They are sampled too, so that the sampler has opened the workload's files by the first call that counts. */
bool recorder_warm_up(Recorder *recorder, int count, GError **error)
{
    guint kept = recorder->durations->len;
    size_t kept_causes = recorder->causes.count;
    bool called = recorder_call(recorder, count - 1, 1, error);
    g_array_set_size(recorder->durations, kept);
    g_array_set_size(recorder->measurement.starts, kept);
    recorder->causes.count = kept_causes;
    return called;
}

double recorder_samples(const Recorder *recorder)
{
    return (double)recorder->control->samples;
}

static char *read_file(const Recorder *recorder, const char *name, gsize *size, GError **error)
{
    g_autofree char *path = g_build_filename(recorder->folder, name, NULL);
    char *bytes = NULL;
    g_file_get_contents(path, &bytes, size, error);
    return bytes;
}

bool recorder_finish(Recorder *recorder, Recording *recording, GError **error)
{
    gsize size;
    g_autofree char *text =
        session_finish(recorder->session, error) ? read_file(recorder, SAMPLER_STACKS_FILE, &size, error) : NULL;
    g_autofree char *samples = text ? read_file(recorder, SAMPLER_SAMPLES_FILE, &size, error) : NULL;
    if (!samples)
        return false;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_auto(GStrv) stacks = g_strsplit(valid, "\n", -1);
    recording_add(recording,
                  &(Sampled){(const void *)recorder->measurement.starts->data, (const void *)recorder->durations->data,
                             recorder->durations->len, (const void *)samples, size / sizeof(Sample), stacks,
                             g_strv_length(stacks), recorder->causes, !recorder->control->of_commands});
    return true;
}

void recorder_free(Recorder *recorder)
{
    g_clear_pointer(&recorder->session, session_free);
    if (recorder->control != MAP_FAILED)
        munmap(recorder->control, sizeof *recorder->control);
    if (recorder->folder)
        folder_remove(recorder->folder);
    g_free(recorder->folder);
    observation_clear(&recorder->measurement.observation);
    g_strfreev(recorder->measurement.sampler);
    g_array_unref(recorder->measurement.starts);
    g_array_unref(recorder->durations);
    g_free(recorder->causes.calls);
    g_free(recorder);
}
