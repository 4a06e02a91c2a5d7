/* The runtime and the operating system that a run names. */
#include "store/intake/platform.h"
#include <string.h>

#define MOST_CHARACTERS 40

/* Where harnesses and people put a runtime's version and its name. The first `numbers` of a version tell a release. */
static const struct {
    const char *version_key, *name_key, *name;
    int numbers;
} runtimes[] = {
    {"python.version", "python.implementation", "Python", 2},
    {"python_version", "python_implementation", "Python", 2},
    {"python", NULL, "Python", 2},
    {"jdkVersion", NULL, "Java", 1},
    {"java", NULL, "Java", 1},
    {"node", NULL, "node", 1},
    {"ruby", NULL, "Ruby", 2},
    {"go", NULL, "Go", 2},
    {"runtimeVersion", "runtime", NULL, 1},
    {"RuntimeVersion", NULL, NULL, 2},
    {"runtime", NULL, NULL, 2},
    {"interpreter", NULL, NULL, 2},
};

static const char *fact(const cJSON *surroundings, const char *key)
{
    static const char *const places[] = {"machine", "environment", "metadata"};
    for (size_t i = 0; key && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *name = g_strconcat(places[i], ".", key, NULL);
        const char *value = json_get_string(surroundings, name);
        if (value && *value)
            return value;
    }
    return NULL;
}

/* The text up to the end of its version's first `numbers`, after `name` unless the text begins with a name itself. */
static char *release_of(const char *name, const char *text, int numbers)
{
    text += *text == 'v' && g_ascii_isdigit(text[1]);
    const char *end = text + strcspn(text, "0123456789");
    while (g_ascii_isdigit(*end) || (*end == '.' && g_ascii_isdigit(end[1]) && --numbers > 0))
        end++;
    bool needs_name = name && g_ascii_isdigit(*text);
    g_autofree char *whole =
        g_strdup_printf("%s%s%.*s", needs_name ? name : "", needs_name ? " " : "", (int)(end - text), text);
    for (char *at = whole; *at; at++)
        *at = g_ascii_iscntrl(*at) ? ' ' : *at;
    return g_strstrip(g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), MOST_CHARACTERS)));
}

/* A timed command shows its interpreter only in paths, such as .../Python/3.12.1/bin/python or libpython3.12.so. */
static char *python_in_paths(const cJSON *surroundings)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, surroundings) {
        if (!g_str_has_prefix(item->string, "environment.programs.") &&
            !g_str_has_prefix(item->string, "environment.libraries.libpython"))
            continue;
        for (const char *at = item->valuestring; (at = strcasestr(at, "python"));) {
            at += strlen("python");
            at += *at == '/';
            if (g_ascii_isdigit(at[0]) && at[1] == '.' && g_ascii_isdigit(at[2]))
                return release_of("Python", at, 2);
        }
    }
    return NULL;
}

static char *runtime_of(const cJSON *surroundings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++) {
        const char *version = fact(surroundings, runtimes[i].version_key);
        const char *name = version ? fact(surroundings, runtimes[i].name_key) : NULL;
        if (version)
            return release_of(name && g_ascii_strcasecmp(name, "cpython") != 0 ? name : runtimes[i].name, version,
                              runtimes[i].numbers);
    }
    return python_in_paths(surroundings);
}

Platform platform_of(const cJSON *surroundings)
{
    const char *system = fact(surroundings, "os");
    return (Platform){{[PLATFORM_RUNTIME] = runtime_of(surroundings),
                       [PLATFORM_SYSTEM] = system ? release_of(NULL, system, 2) : NULL}};
}

void platform_clear(Platform *platform)
{
    for (int part = 0; part < PLATFORM_PARTS; part++)
        g_clear_pointer(&platform->parts[part], g_free);
}

unsigned platform_differences(const Platform *one, const Platform *other)
{
    unsigned bits = 0;
    for (int part = 0; part < PLATFORM_PARTS; part++)
        if (one->parts[part] && other->parts[part] && !g_str_equal(one->parts[part], other->parts[part]))
            bits |= 1U << part;
    return bits;
}

bool platform_precedes(const Platform *one, const Platform *other, unsigned parts)
{
    parts &= platform_differences(one, other);
    for (int part = 0; part < PLATFORM_PARTS; part++) {
        const char *old = one->parts[part], *new = other->parts[part];
        if (parts & 1U << part && (strncmp(old, new, strcspn(old, "0123456789")) != 0 || strverscmp(old, new) > 0))
            return false;
    }
    return true;
}
