/* Git settings as environment variables. */
#include "git/settings.h"

GStrv git_setting_add(GStrv environment, const char *key, const char *value)
{
    const char *inherited = g_environ_getenv(environment, "GIT_CONFIG_COUNT");
    guint64 count = inherited ? g_ascii_strtoull(inherited, NULL, 10) : 0;
    g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%" G_GUINT64_FORMAT, count);
    g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%" G_GUINT64_FORMAT, count);
    g_autofree char *more = g_strdup_printf("%" G_GUINT64_FORMAT, count + 1);
    environment = g_environ_setenv(environment, key_name, key, TRUE);
    environment = g_environ_setenv(environment, value_name, value, TRUE);
    return g_environ_setenv(environment, "GIT_CONFIG_COUNT", more, TRUE);
}

void git_settings_add(GPtrArray *variables, const char *settings)
{
    const char *inherited = g_getenv("GIT_CONFIG_COUNT");
    guint64 count = inherited ? g_ascii_strtoull(inherited, NULL, 10) : 0;
    g_auto(GStrv) lines = g_strsplit(settings, "\n", -1);
    for (char **line = lines; *line; line++, count++) {
        g_auto(GStrv) pair = g_strsplit(*line, " ", 2);
        g_ptr_array_add(variables, g_strdup_printf("GIT_CONFIG_KEY_%" G_GUINT64_FORMAT "=%s", count, pair[0]));
        g_ptr_array_add(variables, g_strdup_printf("GIT_CONFIG_VALUE_%" G_GUINT64_FORMAT "=%s", count,
                                                   pair[0] && pair[1] ? pair[1] : "true"));
    }
    g_ptr_array_add(variables, g_strdup_printf("GIT_CONFIG_COUNT=%" G_GUINT64_FORMAT, count));
}
