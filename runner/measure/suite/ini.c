/* Reads a suite of commands from an INI file. */
#include "measure/suite/ini.h"

#include <sys/stat.h>

#define SUITE_SECTION "suite"
#define LARGEST_FILE_MIB 16

/* The file as UTF-8, with no byte order mark. */
static char *text_read(const char *path, GError **error)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && (!S_ISREG(facts.st_mode) || facts.st_size > LARGEST_FILE_MIB << 20)) {
        (void)fail(error, ERROR_TOO_LARGE, "an INI suite is a plain file of at most %d MiB", LARGEST_FILE_MIB);
        return NULL;
    }
    g_autofree char *bytes = NULL;
    gsize length;
    if (!g_file_get_contents(path, &bytes, &length, error))
        return NULL;
    bool is_wide = g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff");
    g_autofree char *text =
        g_convert(bytes, (gssize)length, "UTF-8", is_wide ? "UTF-16" : "UTF-8", NULL, &length, NULL);
    if (text && g_utf8_validate_len(text, length, NULL))
        return g_strdup(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0));
    (void)fail(error, ERROR_INVALID, "it is not UTF-8 text; save it as that");
    return NULL;
}

/* GKeyFile merges a repeated section or key in silence, knows no ';' comment and gives no line numbers. */
static bool check_line(char *line, GHashTable *sections, GHashTable *keys, GError **error)
{
    if (*g_strstrip(line) == ';' || *line == '#')
        *line = '\0';
    if (!*line)
        return true;
    if (*line == '[' && strchr(line, ']')) {
        char *rest = strchr(line, ']') + 1;
        if (strchr("#;", rest[strspn(rest, " \t")]))
            *rest = '\0';
        g_hash_table_remove_all(keys);
        return g_hash_table_add(sections, line) || fail(error, ERROR_INVALID, "two sections are called %s", line);
    }
    if (!strchr(line, '=') || *line == '=' || !g_hash_table_size(sections))
        return fail(error, ERROR_INVALID, "expected [CASE], or below one KEY = VALUE");
    char *key = g_strchomp(g_ascii_strdown(line, (gssize)strcspn(line, "=")));
    return g_hash_table_add(keys, key) || fail(error, ERROR_INVALID, "'%s' is given twice", key);
}

static char *checked_text(const char *text, GError **error)
{
    g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", text, G_REGEX_RAW, 0);
    g_autoptr(GHashTable) sections = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; lines[i]; i++)
        if (!check_line(lines[i], sections, keys, error)) {
            g_prefix_error(error, "line %d: ", i + 1);
            return NULL;
        }
    return g_strjoinv("\n", lines);
}

/* Drops a comment and enclosing quotes. Not for commands, where the shell's rules hold. */
static const char *plain_value(char *value)
{
    for (char *at = value; *at; at++)
        if (g_ascii_isspace(*at) && at[1] == '#') {
            *at = '\0';
            break;
        }
    size_t length = strlen(g_strchomp(value));
    if (length < 2 || !strchr("\"'", *value) || strchr(value + 1, *value) != value + length - 1)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static void read_section(GKeyFile *file, const char *section, cJSON *into)
{
    static const char *const command_keys[] = {"command", "prepare", "setup", "validate", "cleanup", NULL};
    g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);
    for (char **key = keys; *key; key++) {
        g_autofree char *name = g_ascii_strdown(*key, -1);
        g_autofree char *value = g_key_file_get_value(file, section, *key, NULL);
        if (*value)
            json_set_string(&into, name, g_strv_contains(command_keys, name) ? value : plain_value(value));
    }
}

cJSON *suite_ini_read(const char *path, GError **error)
{
    g_autofree char *raw = text_read(path, error);
    g_autofree char *text = raw ? checked_text(raw, error) : NULL;
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!text || !g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_NONE, error))
        return NULL;

    cJSON *list = cJSON_CreateObject(), *cases = cJSON_CreateArray();
    g_auto(GStrv) sections = g_key_file_get_groups(file, NULL);
    for (char **section = sections; *section; section++) {
        g_autofree char *id = g_strstrip(g_strdup(*section));
        cJSON *into = list;
        if (g_ascii_strcasecmp(id, SUITE_SECTION) != 0) {
            into = cJSON_CreateObject();
            cJSON_AddItemToArray(cases, into);
            json_set_string(&into, "id", id);
        }
        read_section(file, *section, into);
    }
    json_set(&list, "cases", cases);
    return list;
}
