/* The API of GitHub, GitLab, Gitea or Forgejo, at the address and with the token that the CI's variables give. */
#pragma once
#include "ci/variables.h"
#include "client/http.h"

typedef struct {
    Http *http;
    char *authorization;
    const char *base; /* the API's address */
    char *repository; /* the address of the repository that has the pull requests */
} ForgeApi;

/* Sends nothing. The error names the variables that are missing. */
bool forge_open(ForgeApi *api, Forge forge, GError **error);
void forge_clear(ForgeApi *api);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ForgeApi, forge_clear)

/* Gives the reply's JSON, for the caller to free. `body` may be NULL. */
cJSON *forge_call(const ForgeApi *api, const char *method, const char *url, const char *body, GError **error);

/* Goes through the pages of a list, and sets *found to the first item that is wanted, for the caller to free. */
bool forge_find(const ForgeApi *api, const char *url, bool (*is_wanted)(const cJSON *item, const void *context),
                const void *context, cJSON **found, GError **error);

/* Where `ci` follows a pull request's job, asks for that pull request: the event names none for a fork, and never has
 * the description. Fails only if the number stays unknown. */
bool forge_find_pull_request(Ci *ci, GError **error);

/* Sets *number, for the caller to free, if a pull request was merged as this commit. False if the forge does not say.
 */
bool forge_merged_by(const ForgeApi *api, Forge forge, const char *commit, char **number);
