/* A job's one comment on a pull request, kept up to date. */
#pragma once
#include "ci/variables.h"

/* The most Markdown that a comment on this forge can take. */
size_t comment_room(Forge forge);

/* Updates the comment that an earlier job wrote under the same `id`, or else writes one. */
bool comment_write(Forge forge, const char *pull_request, const char *id, const char *markdown, GError **error);
