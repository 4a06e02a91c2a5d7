/* The table of fuzz targets, and libFuzzer's way in. A new target is a row here and a folder in inputs/. */
#include "targets.h"
#include <locale.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct {
    const char *name;
    FuzzTarget *run;
} targets[] = {
    {"json", fuzz_json},         {"number", fuzz_number},
    {"document", fuzz_document}, {"import", fuzz_import},
    {"stacks", fuzz_stacks},     {"packing", fuzz_packing},
    {"chunk", fuzz_chunk},       {"statistics", fuzz_statistics},
    {"report", fuzz_report},     {"compare", fuzz_compare},
    {"ini", fuzz_ini},           {"options", fuzz_options},
    {"protocol", fuzz_protocol}, {"elf", fuzz_elf},
    {"git", fuzz_git},           {"ci", fuzz_ci},
    {"api", fuzz_api},           {"id_token", fuzz_id_token},
};

static FuzzTarget *choose_target(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(g_getenv("FUZZ_TARGET"), targets[i].name) == 0)
            return targets[i].run;
    g_error("FUZZ_TARGET names no target");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    static FuzzTarget *target;
    if (!target)
        target = choose_target();
    g_autofree char *text = g_malloc0(length + 1);
    if (length)
        memcpy(text, data, length);
    target(text, length);
    return 0;
}

const char *file_holding(const char *bytes, size_t length)
{
    static char path[32];
    static int file;
    if (!*path) {
        file = memfd_create("input", MFD_CLOEXEC);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    g_assert_true(ftruncate(file, 0) == 0 && pwrite(file, bytes, length, 0) == (ssize_t)length);
    return path;
}

double *doubles_of(const char *bytes, size_t length, size_t *n)
{
    double *values = g_new(double, length / sizeof *values);
    *n = 0;
    for (size_t at = 0; at + sizeof *values <= length; at += sizeof *values) {
        memcpy(&values[*n], bytes + at, sizeof *values);
        *n += isfinite(values[*n]) != 0;
    }
    return values;
}
