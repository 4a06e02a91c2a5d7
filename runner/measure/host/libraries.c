/* Records the shared libraries that a workload really loaded. */
#include "measure/host/libraries.h"
#include "lib/elf_file.h"
#include "lib/instrumentation.h"
#include "process/child.h"
#include <stdlib.h>

#define MOST_LIBRARIES 500
#define BUILD_ID_AT 16 /* after the note's header and "GNU" */
#define BUILD_ID_SHOWN 6

/* Tells apart two builds under one version, as after a distribution's update of libc.so.6. */
static void add_build_id(cJSON **facts, const char *path)
{
    Span file;
    if (!elf_open(path, &file))
        return;
    Span note = elf_section(file, ".note.gnu.build-id");
    g_autoptr(GString) id = g_string_new(NULL);
    for (size_t i = BUILD_ID_AT; i < MIN(note.size, BUILD_ID_AT + BUILD_ID_SHOWN); i++)
        g_string_append_printf(id, "%02x", (unsigned char)note.bytes[i]);
    elf_close(&file);
    if (id->len)
        json_set_string(facts, "build", id->str);
}

static cJSON *section(cJSON **environment, const char *name)
{
    if (!json_get(*environment, name))
        json_set(environment, name, cJSON_CreateObject());
    return json_get(*environment, name);
}

static const char *add_library(const char *path, void *environment)
{
    g_autofree char *name = g_filename_display_basename(path);
    char *suffix = strstr(name, ".so");
    /* Python's extension modules are left out, since their packages' versions are recorded. */
    if (!suffix || (suffix[3] && suffix[3] != '.') || strstr(name, ".cpython-") || strstr(name, ".abi3.") ||
        g_str_has_prefix(name, "_tailmark"))
        return NULL;
    const char *version = suffix[3] ? suffix + 4 : NULL;
    *suffix = '\0';
    cJSON *libraries = section(environment, "libraries"), *facts = NULL;
    if (json_get(libraries, name) || cJSON_GetArraySize(libraries) >= MOST_LIBRARIES)
        return NULL;
    json_set_string(&facts, "path", path);
    if (version)
        json_set_string(&facts, "version", version);
    /* Only for the system's libraries: the build id of the project's own would change with every commit. */
    if (g_str_has_prefix(path, "/usr/") || g_str_has_prefix(path, "/lib"))
        add_build_id(&facts, path);
    json_set(&libraries, name, facts);
    return NULL;
}

void libraries_of_process(int pid, cJSON **environment)
{
    process_visit_code(pid, add_library, environment);
}

/* What the program's own loader says that it would load, one library a line. NULL for a script or static program. */
static char *ask_loader(const char *program, const char *directory, char **variables)
{
    Span file;
    if (!elf_open(program, &file))
        return NULL;
    g_autofree char *loader = g_strdup(elf_string(elf_section(file, ".interp"), 0));
    elf_close(&file);
    return *loader ? child_output(directory, (char *[]){loader, "--list", (char *)program, NULL}, variables) : NULL;
}

const char *libraries_of_program(const char *program, const char *directory, char **variables, cJSON **environment)
{
    g_autofree char *name = g_filename_display_basename(program);
    cJSON *programs = section(environment, "programs");
    json_set_string(&programs, name, program);

    const char *cause = instrumentation_of_file(program);
    g_autofree char *listing = ask_loader(program, directory, variables);
    g_auto(GStrv) lines = g_strsplit(listing ? listing : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        char *start = strchr(*line, '/'), *address = g_strrstr(*line, " (0x");
        if (!start || address < start)
            continue;
        *address = '\0';
        g_autofree char *path = realpath(start, NULL);
        if (!path)
            continue;
        add_library(path, environment);
        cause = cause ? cause : instrumentation_of_file(path);
    }
    return cause;
}
