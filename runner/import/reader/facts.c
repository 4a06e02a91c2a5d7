/* Puts what a file says about its run, such as the commit and the machine, in Tailmark's terms. */
#include "import/reader/facts.h"
#include "core/base/limits.h"
#include "core/json/fields.h"
#include "import/reader/internal.h"
#include <math.h>

#define LAST_TIME_MS 253402300799000.0 /* the end of the year 9999 */
#define MOST_PATH_PARTS 64

/* As `uname -m` has it on Linux, so that every tool puts one machine in one hardware class. */
static const char *usual_arch(const char *arch)
{
    static const char *const aliases[][2] = {{"amd64", "x86_64"}, {"x64", "x86_64"}, {"arm64", "aarch64"}};
    for (size_t i = 0; arch && i < G_N_ELEMENTS(aliases); i++)
        if (g_ascii_strcasecmp(arch, aliases[i][0]) == 0)
            return aliases[i][1];
    return arch;
}

static void set_label(cJSON **machine, const char *key, const char *text)
{
    g_autofree char *label = fit_name(g_strdup(text), LIMIT_LABEL_BYTES);
    json_set_string(machine, key, label ? g_strstrip(label) : NULL);
}

void facts_machine(Run *run, const char *cpu, const char *arch, double cores, const char *host)
{
    set_label(&run->machine, "cpu", cpu);
    set_label(&run->machine, "arch", usual_arch(arch));
    if (cores >= 1 && cores <= LIMIT_COUNT)
        json_set_number(&run->machine, "cores", floor(cores));
    set_label(&run->machine, "host", host);
}

bool facts_commit(Run *run, const char *id)
{
    size_t length = id ? strlen(id) : 0;
    if (length < 6 || length > 64 || strspn(id, "0123456789abcdefABCDEF") != length)
        return false;
    g_free(run->git.commit);
    run->git.commit = g_ascii_strdown(id, -1);
    return true;
}

bool facts_git_key(Run *run, const char *key, const char *value)
{
    static const char *const commits[] = {"commit", "commit_id", "commit_hash", "git_commit", "git_sha", NULL};
    static const char *const branches[] = {"branch", "commit_branch", "git_branch", NULL};
    if (g_strv_contains(commits, key))
        return facts_commit(run, value);
    if (!value || !g_strv_contains(branches, key))
        return false;
    g_free(run->git.branch);
    run->git.branch = fit_name(g_strdup(value), LIMIT_NAME_BYTES);
    return true;
}

int64_t facts_time(const cJSON *node)
{
    int64_t parsed = 0;
    double ms = cJSON_IsString(node) && time_parse(node->valuestring, &parsed) ? parsed : cJSON_GetNumberValue(node);
    return ms > 0 && ms <= LAST_TIME_MS ? (int64_t)ms : 0;
}

void facts_copy(cJSON **to, const cJSON *from, ...)
{
    va_list names;
    va_start(names, from);
    for (const char *name; (name = va_arg(names, const char *));) {
        const cJSON *member = json_get(from, name);
        if (!cJSON_IsNull(member) && g_strcmp0(cJSON_GetStringValue(member), "") != 0)
            json_set(to, name, json_copy(member));
    }
    va_end(names);
}

cJSON *facts_take_object(cJSON *from, const char *key)
{
    return cJSON_IsObject(json_get(from, key)) ? json_unpack(field_take(from, key)) : NULL;
}

const cJSON *json_first(const cJSON *node)
{
    return node ? node->child : NULL;
}

void entry_parse_path(Entry *entry, const char *path, char separator)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", MOST_PATH_PARTS);
    if (!parts[0] || !parts[1])
        return;
    entry->group = g_strdup(parts[0]);
    for (char **part = parts + 1; *part; part++) {
        char *value = separator ? strchr(*part, separator) : NULL;
        /* Not "std::map", nor "rows=10,cols=3", which is a name in its own right. */
        if (!value || value == *part || strchr(value + 1, separator))
            continue;
        *value++ = '\0';
        if (!(*part)[strspn(*part, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-. ")])
            json_set_string(&entry->params, *part, value);
    }
}
