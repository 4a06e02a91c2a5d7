/* Finds the server, project and token from flags and the environment. */
#include "ci/destination.h"
#include "ci/token.h"
#include "ci/variables.h"
#include "core/base/parse.h"
#include "core/model/project_name.h"
#include "git/git.h"
#include "measure/config.h"
#include "process/console.h"
#include <unistd.h>

void destination_clear(Destination *destination)
{
    g_free(destination->default_project);
    g_free(destination->link);
    g_free(destination->verdict_link);
    client_free(destination->client);
    *destination = (Destination){0};
}

bool destination_is_set(const Destination *destination)
{
    return destination->server ? destination->server[0] != '\0' : variable("TAILMARK_SERVER") != NULL;
}

/* CI services clone into folders with names such as "s" and "project", so there the repository's own name comes first.
 */
char *project_by_repository(void)
{
    g_autoptr(Ci) ci = ci_detect();
    g_autofree char *name = ci->repository ? g_strdup(ci->repository) : repository_name(NULL);
    if (!name)
        return g_strdup("default");
    g_strcanon(name, PROJECT_NAME_CHARACTERS, '-');
    const char *start = name + strspn(name, "._-");
    return g_strndup(*start ? start : "default", PROJECT_NAME_BYTES);
}

static void tell_of_wait(const char *why)
{
    note("%s; trying again", why);
}

static void default_to_variable(const char **flag, const char *name)
{
    if (!*flag)
        *flag = variable(name);
}

static bool connect_client(Destination *destination, GError **error)
{
    if (!destination_is_set(destination))
        return fail(error, ERROR_INVALID, "no server is set: give --server URL, or set TAILMARK_SERVER");
    default_to_variable(&destination->server, "TAILMARK_SERVER");
    default_to_variable(&destination->project, "TAILMARK_PROJECT");
    default_to_variable(&destination->ca_file, "TAILMARK_CA_FILE");
    default_to_variable(&destination->retry_seconds, "TAILMARK_RETRY_FOR");
    default_to_variable(&destination->busy_seconds, "TAILMARK_BUSY_FOR");
    g_auto(Config) config = {0};
    if (!destination->project && !config_find(&config, error))
        return false;
    const char *named = config_get(&config, "project");
    if (!destination->project)
        destination->project = destination->default_project = named ? g_strdup(named) : project_by_repository();
    if (!project_name_check(destination->project, error)) {
        g_prefix_error(error, "'%s' cannot name a ", destination->project);
        return false;
    }
    if (destination->ca_file && access(destination->ca_file, R_OK) != 0)
        return fail(error, ERROR_INVALID, "cannot read the CA file %s", destination->ca_file);

    RetryLimits retry_limits = DEFAULT_RETRY_LIMITS;
    g_autofree char *token = NULL;
    if (!parse_wait("--retry-for", destination->retry_seconds, &retry_limits.unreachable_seconds, error) ||
        !parse_wait("--busy-for", destination->busy_seconds, &retry_limits.busy_seconds, error) ||
        !token_read(&token, error))
        return false;
    destination->client = client_new(destination->server, destination->project, token, destination->ca_file, error);
    if (destination->client && !token)
        client_set_token_advice(destination->client, token_advice());
    if (destination->client)
        client_set_retry_limits(destination->client, retry_limits, tell_of_wait);
    return destination->client != NULL;
}

Client *destination_client(Destination *destination, GError **error)
{
    return destination->client || connect_client(destination, error) ? destination->client : NULL;
}
