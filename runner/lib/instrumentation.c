/* Finds what would distort a measurement, from /proc and from symbol tables. */
#include "lib/instrumentation.h"
#include "lib/elf_file.h"
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COVERAGE "coverage instrumentation"
#define LARGEST_SEARCHED_BYTES (32 << 20)

typedef struct {
    const char *file, *symbol; /* how its runtime's file and its symbols begin; NULL for none */
    const char *cause;
} Symptom;

static const Symptom symptoms[] = {
    {"vgpreload_", NULL, "valgrind"},
    {"libasan.so", "__asan_init", "AddressSanitizer"},
    {"libhwasan.so", "__hwasan_init", "HWAddressSanitizer"},
    {"libtsan.so", "__tsan_init", "ThreadSanitizer"},
    {"liblsan.so", "__lsan_init", "LeakSanitizer"},
    {NULL, "__msan_init", "MemorySanitizer"},
    {"libubsan.so", "__ubsan_handle_", "UndefinedBehaviorSanitizer"},
    {"libclang_rt.", NULL, "a sanitizer"},
    {"libprofiler.so", NULL, "a profiler (gperftools)"},
    {"libheaptrack_", NULL, "a profiler (heaptrack)"},
    {NULL, "__monstartup", "a profiler (gprof, from -pg)"},
    {NULL, "__gcov_init", COVERAGE},
    {NULL, "llvm_gcov_init", COVERAGE},
    {NULL, "__llvm_profile_runtime", COVERAGE},
};
#define SIGN_COUNT (sizeof symptoms / sizeof *symptoms)

static bool begins(const char *text, const char *prefix)
{
    return prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

static FILE *open_proc(int pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

long process_status(int pid, const char *label)
{
    FILE *file = open_proc(pid, "status");
    if (!file)
        return -1;
    char line[256];
    long value = -1;
    while (value < 0 && fgets(line, sizeof line, file))
        if (begins(line, label))
            value = strtol(line + strlen(label), NULL, 10);
    fclose(file);
    return value;
}

const char *process_visit_code(int pid, const char *(*visit)(const char *path, void *context), void *context)
{
    FILE *file = open_proc(pid, "maps");
    if (!file)
        return NULL;
    const char *found = NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (!found && getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (path && begins(line + strcspn(line, " "), " r-x"))
            found = visit(path, context);
    }
    free(line);
    fclose(file);
    return found;
}

const char *instrumentation_tracing(int pid)
{
    return process_status(pid, "TracerPid:") > 0 ? "a debugger or tracer" : NULL;
}

/* The first of the symptoms among a table's symbols; SIGN_COUNT for none. */
static size_t first_sign(Span symbols, Span names)
{
    size_t first = SIGN_COUNT;
    for (size_t at = 0; at + sizeof(ElfW(Sym)) <= symbols.size; at += sizeof(ElfW(Sym))) {
        ElfW(Sym) symbol;
        memcpy(&symbol, symbols.bytes + at, sizeof symbol);
        const char *name = elf_string(names, symbol.st_name);
        if (ELF64_ST_BIND(symbol.st_info) == STB_WEAK || (name[0] != '_' && name[0] != 'l'))
            continue;
        for (size_t i = 0; i < first; i++)
            if (begins(name, symptoms[i].symbol))
                first = i;
    }
    return first;
}

/* Stripping leaves coverage's section, or the name of its variable. That name is sought in two parts, since a program
 * that held it whole for this search would find itself. */
static bool has_stripped_coverage(Span file)
{
    static const char head[] = "GCOV_PREFIX_", tail[] = "STRIP";
    Span text = elf_section(file, ".rodata");
    const char *at = text.size && text.size <= LARGEST_SEARCHED_BYTES ? text.bytes : NULL;
    while (at && (at = memmem(at, text.size - (size_t)(at - text.bytes), head, sizeof head - 1))) {
        at += sizeof head - 1;
        if (text.size - (size_t)(at - text.bytes) >= sizeof tail && memcmp(at, tail, sizeof tail) == 0)
            return true;
    }
    return elf_section(file, "__llvm_prf_data").size > 0;
}

const char *instrumentation_of_file(const char *path)
{
    const char *name = basename(path);
    for (size_t i = 0; i < SIGN_COUNT; i++)
        if (begins(name, symptoms[i].file))
            return symptoms[i].cause;
    if (begins(path, "/usr/libexec/valgrind/") || begins(path, "/usr/lib/valgrind/"))
        return "valgrind";

    /* The system's libraries are many and large, and never instrumented. */
    Span file;
    if (begins(path, "/usr/lib") || begins(path, "/lib") || begins(name, "libc.so") || !elf_open(path, &file))
        return NULL;
    size_t sign = first_sign(elf_section(file, ".dynsym"), elf_section(file, ".dynstr"));
    if (sign == SIGN_COUNT)
        sign = first_sign(elf_section(file, ".symtab"), elf_section(file, ".strtab"));
    const char *cause = sign < SIGN_COUNT ? symptoms[sign].cause : has_stripped_coverage(file) ? COVERAGE : NULL;
    elf_close(&file);
    return cause;
}

static const char *inspect(const char *path, void *unused)
{
    return instrumentation_of_file(path);
}

const char *instrumentation_of_process(int pid)
{
    const char *cause = instrumentation_tracing(pid);
    return cause ? cause : process_visit_code(pid, inspect, NULL);
}
