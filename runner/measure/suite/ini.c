/* Reads an INI file. GKeyFile will not do: it merges a repeated section or key in silence,
 * knows no ';' comment and gives no line numbers. */
#include "measure/suite/ini.h"
#include "core/base/text.h"
#include <sys/stat.h>

#define LARGEST_FILE_MIB 16
#define ONE_LINE "a value takes one line, so join commands with &&"

typedef struct {
    const IniKind *kind;
    cJSON *own, *others;
    cJSON *section;              /* where keys go: `own`, one of `others`, or NULL above the first heading */
    GHashTable *headings, *keys; /* those seen in the file, and in the section */
} Ini;

char *ini_decode(char *bytes, size_t length, GError **error)
{
    g_autofree char *text = text_decode(bytes, &length);
    if (text && g_utf8_validate_len(text, length, NULL))
        return g_steal_pointer(&text);
    (void)fail(error, ERROR_INVALID, "it is not UTF-8 text; save it as that");
    return NULL;
}

char *ini_load(const char *path, GError **error)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && (!S_ISREG(facts.st_mode) || facts.st_size > LARGEST_FILE_MIB << 20)) {
        (void)fail(error, ERROR_TOO_LARGE, "an INI file is a plain file of at most %d MiB", LARGEST_FILE_MIB);
        return NULL;
    }
    char *bytes;
    size_t length;
    return g_file_get_contents(path, &bytes, &length, error) ? ini_decode(bytes, length, error) : NULL;
}

/* Drops a comment and enclosing quotes. Not for commands, where the shell's rules hold. */
static const char *plain_value(char *value, const char *comment_marks)
{
    for (char *at = value; *at; at++)
        if (g_ascii_isspace(*at) && at[1] && strchr(comment_marks, at[1])) {
            *at = '\0';
            break;
        }
    size_t length = strlen(text_strip(value));
    if (length < 2 || !strchr("\"'", *value) || strchr(value + 1, *value) != value + length - 1)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

/* People put a whole script in quotes, as other files want it. */
static const char *unquoted_script(char *value)
{
    char *end = strchr("\"'", *value) ? strchr(value + 1, *value) : NULL;
    if (!end || end == value + 1 || (end[1] && !(g_ascii_isspace(end[1]) && *skip_blanks(end + 1) == '#')))
        return value;
    *end = '\0';
    return value + 1;
}

static const char *clean_value(const IniKind *kind, const char *key, char *value)
{
    if (!g_strv_contains(kind->scripts, key))
        return plain_value(value, kind->check_flag ? "#;" : "#");
    return kind->check_flag ? unquoted_script(value) : value;
}

static bool ends_in_backslash(const char *value)
{
    size_t length = strlen(value), count = 0;
    while (count < length && value[length - 1 - count] == '\\')
        count++;
    return count % 2;
}

/* `line` starts with '[', and `end` is its first ']'. */
static bool read_heading(Ini *ini, char *line, char *end, GError **error)
{
    if (!strchr("#;", *skip_blanks(end + 1)))
        return fail(error, ERROR_INVALID, "only a comment may follow %s, and its name holds no ']'",
                    ini->kind->heading);
    *end = '\0';
    char *id = text_strip(line + 1);
    if (!g_hash_table_add(ini->headings, id))
        return fail(error, ERROR_INVALID, "two sections are called [%s]", id);
    g_hash_table_remove_all(ini->keys);
    ini->section = ini->own;
    if (g_ascii_strcasecmp(id, ini->kind->section) != 0) {
        cJSON_AddItemToArray(ini->others, ini->section = cJSON_CreateObject());
        json_set_string(&ini->section, "id", id);
    }
    return true;
}

static bool read_key(Ini *ini, char *line, char *equals, GError **error)
{
    char *key = text_strip(g_ascii_strdown(line, equals - line)), *value = g_strchug(equals + 1);
    if (ini->kind->check_flag) {
        g_strdelimit(key, "_", '-');
        text_strip(value);
    }
    bool is_list = ini->kind->repeatable && g_strv_contains(ini->kind->repeatable, key);
    if (!g_hash_table_add(ini->keys, key) && !is_list)
        return fail(error, ERROR_INVALID, "'%s' is given twice", key);
    if (ini->kind->check_flag && ini->section == ini->own && !ini->kind->check_flag(key, error))
        return false;
    if (ini->kind->check_flag && ends_in_backslash(value))
        return fail(error, ERROR_INVALID, ONE_LINE);
    if (!*value)
        return true;
    cJSON *text = cJSON_CreateString(clean_value(ini->kind, key, value));
    if (is_list && !json_get(ini->section, key))
        json_set(&ini->section, key, cJSON_CreateArray());
    if (is_list)
        cJSON_AddItemToArray(json_get(ini->section, key), text);
    else
        json_set(&ini->section, key, text);
    return true;
}

static bool read_line(Ini *ini, char *line, GError **error)
{
    bool is_indented = g_ascii_isspace(*line);
    text_strip(line);
    if (!*line || *line == ';' || *line == '#')
        return true;
    if (*line == '[' && strchr(line, ']'))
        return read_heading(ini, line, strchr(line, ']'), error);
    char *equals = strchr(line, '=');
    if (!equals || equals == line || !ini->section || memchr(line, ':', (size_t)(equals - line)))
        return fail(error, ERROR_INVALID, "expected %s, or below that KEY = VALUE%s", ini->kind->heading,
                    is_indented && ini->section ? "; " ONE_LINE : "");
    return read_key(ini, line, equals, error);
}

cJSON *ini_parse(const IniKind *kind, const char *text, cJSON **others, GError **error)
{
    g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", text, G_REGEX_RAW, 0);
    g_autoptr(cJSON) own = cJSON_CreateObject();
    g_autoptr(GHashTable) headings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Ini ini = {kind, own, *others = cJSON_CreateArray(), NULL, headings, keys};
    for (int i = 0; lines[i]; i++)
        if (!read_line(&ini, lines[i], error)) {
            g_prefix_error(error, "line %d: ", i + 1);
            return NULL;
        }
    return g_steal_pointer(&own);
}

cJSON *suite_ini_read(const char *path, GError **error)
{
    static const char *const scripts[] = {"command", "prepare", "setup", "validate", "cleanup", NULL};
    g_autofree char *text = ini_load(path, error);
    g_autoptr(cJSON) cases = NULL;
    cJSON *suite = text ? ini_parse(&(IniKind){"suite", "[CASE]", scripts}, text, &cases, error) : NULL;
    if (suite)
        json_set(&suite, "cases", g_steal_pointer(&cases));
    return suite;
}
