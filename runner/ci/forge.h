/* One comment on a GitHub pull request or GitLab merge request, kept up to date. */
#pragma once
#include "ci/variables.h"

/* The most Markdown that a comment on this forge can take. */
size_t forge_comment_room(Forge forge);

/* Updates the comment that an earlier job wrote under the same `id`, or else writes one. The address, repository and
 * token come from the CI's variables. */
bool forge_comment(Forge forge, const char *pull_request, const char *id, const char *markdown, GError **error);
