/* What --db names: a SQLite file, or a postgresql:// URL, which may hold a password. */
#include "store/db/location.h"
#include "store/db/driver.h"

bool location_is_postgres(const char *location)
{
    return g_str_has_prefix(location, "postgresql://") || g_str_has_prefix(location, "postgres://");
}

/* Another kind of URL, a mistyped one, or libpq's other notation: none is meant as the name of a file. */
static bool is_for_a_server(const char *location)
{
    return g_regex_match_simple("://|^postgres(ql)?:|(^|\\s)(host|dbname|password)\\s*=", location, G_REGEX_RAW, 0);
}

const char *location_name(const char *location)
{
    if (location_is_postgres(location))
        return "the PostgreSQL database";
    return is_for_a_server(location) ? "that database" : location;
}

Db *location_open(const char *location, GError **error)
{
    if (location_is_postgres(location))
        return postgres_driver.open(location, true, error);
    if (!is_for_a_server(location))
        return sqlite_driver.open(location, true, error);
    g_set_error(error, TAILMARK_ERROR, ERROR_INVALID, "expected a file, or a URL that starts with postgresql://");
    return NULL;
}

GStrv location_hide_passwords(char **argv)
{
    GStrv copy = g_strdupv(argv);
    for (; *argv; argv++) {
        char *rest = strstr(*argv, "://");
        if (rest && g_regex_match_simple("^://.*(:.*@|password=)", rest, G_REGEX_RAW | G_REGEX_DOTALL, 0))
            memset(rest + strlen("://"), '*', strlen(rest) - strlen("://"));
    }
    return copy;
}
