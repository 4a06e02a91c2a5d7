/* Reads a suite of commands from an INI file. GKeyFile will not do: it merges a repeated section or key in silence,
 * knows no ';' comment and gives no line numbers. */
#include "measure/suite/ini.h"
#include "core/base/text.h"
#include <sys/stat.h>

#define SUITE_SECTION "suite"
#define LARGEST_FILE_MIB 16

typedef struct {
    cJSON *suite, *cases;
    cJSON *section;              /* where keys go: `suite`, one of `cases`, or NULL above the first heading */
    GHashTable *headings, *keys; /* those seen in the file, and in the section */
} Ini;

static bool read_text(const char *path, char **text, GError **error)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && (!S_ISREG(facts.st_mode) || facts.st_size > LARGEST_FILE_MIB << 20))
        return fail(error, ERROR_TOO_LARGE, "an INI suite is a plain file of at most %d MiB", LARGEST_FILE_MIB);
    size_t length;
    if (!g_file_get_contents(path, text, &length, error))
        return false;
    *text = text_decode(*text, &length);
    return (*text && g_utf8_validate_len(*text, length, NULL)) ||
           fail(error, ERROR_INVALID, "it is not UTF-8 text; save it as that");
}

/* Drops a comment and enclosing quotes. Not for commands, where the shell's rules hold. */
static const char *plain_value(char *value)
{
    for (char *at = value; *at; at++)
        if (g_ascii_isspace(*at) && at[1] == '#') {
            *at = '\0';
            break;
        }
    size_t length = strlen(text_strip(value));
    if (length < 2 || !strchr("\"'", *value) || strchr(value + 1, *value) != value + length - 1)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

/* `line` starts with '[', and `end` is its first ']'. */
static bool read_heading(Ini *ini, char *line, char *end, GError **error)
{
    if (!strchr("#;", *skip_blanks(end + 1)))
        return fail(error, ERROR_INVALID, "only a comment may follow [CASE], and its ID holds no ']'");
    *end = '\0';
    char *id = text_strip(line + 1);
    if (!g_hash_table_add(ini->headings, id))
        return fail(error, ERROR_INVALID, "two sections are called [%s]", id);
    g_hash_table_remove_all(ini->keys);
    ini->section = ini->suite;
    if (g_ascii_strcasecmp(id, SUITE_SECTION) != 0) {
        cJSON_AddItemToArray(ini->cases, ini->section = cJSON_CreateObject());
        json_set_string(&ini->section, "id", id);
    }
    return true;
}

static bool read_line(Ini *ini, char *line, GError **error)
{
    static const char *const command_keys[] = {"command", "prepare", "setup", "validate", "cleanup", NULL};
    if (!*line || *line == ';' || *line == '#')
        return true;
    if (*line == '[' && strchr(line, ']'))
        return read_heading(ini, line, strchr(line, ']'), error);
    char *equals = strchr(line, '=');
    if (!equals || equals == line || !ini->section)
        return fail(error, ERROR_INVALID, "expected [CASE], or below one KEY = VALUE");
    char *key = g_strchomp(g_ascii_strdown(line, equals - line)), *value = g_strchug(equals + 1);
    if (!g_hash_table_add(ini->keys, key))
        return fail(error, ERROR_INVALID, "'%s' is given twice", key);
    if (*value)
        json_set_string(&ini->section, key, g_strv_contains(command_keys, key) ? value : plain_value(value));
    return true;
}

cJSON *suite_ini_read(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_text(path, &text, error))
        return NULL;
    g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", text, G_REGEX_RAW, 0);
    g_autoptr(cJSON) suite = cJSON_CreateObject(), cases = cJSON_CreateArray();
    g_autoptr(GHashTable) headings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Ini ini = {suite, cases, NULL, headings, keys};
    for (int i = 0; lines[i]; i++)
        if (!read_line(&ini, text_strip(lines[i]), error)) {
            g_prefix_error(error, "line %d: ", i + 1);
            return NULL;
        }
    json_set(&suite, "cases", g_steal_pointer(&cases));
    return g_steal_pointer(&suite);
}
