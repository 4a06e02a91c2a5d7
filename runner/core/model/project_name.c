/* What may name a project. */
#include "core/model/project_name.h"

bool project_name_check(const char *name, GError **error)
{
    size_t length = strspn(name, PROJECT_NAME_CHARACTERS);
    if (g_ascii_isalnum(*name) && !name[length] && length <= PROJECT_NAME_BYTES)
        return true;
    return fail(error, ERROR_INVALID,
                "project: a name has up to %d letters, digits, dots, dashes and underscores, and starts with a letter "
                "or digit",
                PROJECT_NAME_BYTES);
}
