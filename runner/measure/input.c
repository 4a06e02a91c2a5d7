/* Finds a command's input. A stream can be read only once, so it is kept for as long as this process lives. */
#include "measure/input.h"
#include "process/console.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_STREAM_MIB 1024

static int kept = -1;
static bool own_input_is_dealt_with;

static bool copy_stream(int from, int to, const char *name, GError **error)
{
    char bytes[1 << 16];
    ssize_t length;
    for (size_t total = 0;
         (length = read(from, bytes, sizeof bytes)) > 0 && write(to, bytes, (size_t)length) == length;)
        if ((total += (size_t)length) > (size_t)LONGEST_STREAM_MIB << 20)
            return fail(error, ERROR_TOO_LARGE, "--input: '%s' is a stream of over %d MiB; save it as a file", name,
                        LONGEST_STREAM_MIB);
    return length == 0 || fail(error, ERROR_INVALID, "--input: cannot read '%s': %s", name, g_strerror(errno));
}

static bool keep_stream(const char *name, GError **error)
{
    bool is_own = g_str_equal(name, "-") || g_str_equal(name, "/dev/stdin");
    own_input_is_dealt_with |= is_own;
    int from = is_own ? dup(STDIN_FILENO) : open(name, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return fail(error, ERROR_INVALID, "--input: cannot read '%s': %s", name, g_strerror(errno));
    kept = memfd_create("tailmark-input", MFD_CLOEXEC);
    bool copied = copy_stream(from, kept, name, error);
    close(from);
    return copied;
}

/* A path that would mean another file in another process, or to a second reader. */
static bool is_stream(const char *name)
{
    struct stat facts;
    return g_str_equal(name, "-") || g_str_equal(name, "/dev/stdin") || g_str_has_prefix(name, "/dev/fd/") ||
           (stat(name, &facts) == 0 && !S_ISREG(facts.st_mode));
}

/* A file that a script has begun to read, as in `while read`, is not meant for the command. */
static bool own_input_is_whole_file(void)
{
    struct stat facts;
    return fstat(STDIN_FILENO, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0 &&
           lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
}

bool input_choose(const char *given, char **path, GError **error)
{
    *path = NULL;
    if (given && !*given)
        return fail(error, ERROR_INVALID, "--input: give a file, or - for standard input");
    if (given && !is_stream(given)) {
        *path = g_strdup(given);
    } else if (given) {
        if (kept < 0 && !keep_stream(given, error))
            return false;
        *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), kept);
    } else if (own_input_is_whole_file()) {
        if (!own_input_is_dealt_with)
            note("every call reads the file that standard input was redirected from");
        own_input_is_dealt_with = true;
        *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), STDIN_FILENO);
    }
    return true;
}

static bool own_input_has_more(void)
{
    struct stat facts;
    struct pollfd state = {.fd = STDIN_FILENO, .events = POLLIN};
    if (fstat(STDIN_FILENO, &facts) != 0)
        return false;
    if (S_ISREG(facts.st_mode))
        return lseek(STDIN_FILENO, 0, SEEK_CUR) < facts.st_size;
    return S_ISFIFO(facts.st_mode) && poll(&state, 1, 0) >= 0 && state.revents != POLLHUP;
}

void input_note_unused(void)
{
    if (!own_input_is_dealt_with && own_input_has_more())
        note("no call was given this standard input: for a command write --input -, and in a suite name its input");
    own_input_is_dealt_with = true;
}
